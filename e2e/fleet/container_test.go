//go:build linux && systemd

package fleet

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/e2e/box"
)

// image is a box in which the Dockerfile's steps have run.
type image struct {
	box          *box.Box
	root         box.Shell
	user, health string
	entrypoint   []string
}

// withoutSystemd starts a script that, like a container, cannot see the box's service manager.
const withoutSystemd = "mount -t tmpfs run /run; "

func followDockerfile(t *testing.T) *image {
	text, err := os.ReadFile("../../deploy/container/Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	b := boot(t)
	im := &image{box: b, root: b.Root()}
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\\\n", "")) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "", "#", "FROM", "VOLUME":
		case "RUN":
			// The box has no network, and the host's packages.
			if !strings.HasPrefix(rest, "apt-get ") {
				im.root.Must("unshare", "--mount", "sh", "-ec", withoutSystemd+rest)
			}
		case "COPY":
			from, to, _ := strings.Cut(rest, " ")
			im.root.Must("cp", built+"/"+from, to)
		case "USER":
			im.user = rest
		case "HEALTHCHECK":
			_, im.health, _ = strings.Cut(rest, " CMD ")
		case "ENTRYPOINT":
			if err := json.Unmarshal([]byte(rest), &im.entrypoint); err != nil {
				t.Fatal(err)
			}
		default:
			t.Fatalf("this test cannot follow %s", line)
		}
	}
	return im
}

func (im *image) asUser(args ...string) []string {
	return append([]string{
		"setpriv", "--reuid", im.user, "--regid", im.user, "--init-groups", "--no-new-privs",
		"env", "-i", "PATH=/usr/local/bin:/usr/bin", "HOME=/home/" + im.user,
	}, args...)
}

// container is the entry point, as PID 1 of its own namespaces.
type container struct {
	*image
	name, pid string
}

// start runs the script prepare as root in the new namespaces, then the entry point.
func (im *image) start(name, prepare string) container {
	im.root.Must(slices.Concat(
		[]string{"systemd-run", "--unit", name, "--remain-after-exit", "--service-type=exec", "unshare", "--pid", "--fork", "--mount-proc"},
		[]string{"sh", "-ec", withoutSystemd + prepare + `exec "$@"`, "sh"}, im.asUser(im.entrypoint...))...)
	c := container{image: im, name: name}
	im.box.Until("the supervisor answers", func() bool {
		c.pid = im.root.Run("pgrep", "--parent", c.unit("MainPID")).Line()
		return c.pid != "" && c.exec("rulith", "status").Code == 0
	})
	return c
}

func (c container) unit(property string) string {
	return c.root.Must("systemctl", "show", "--value", "--property", property, c.name)
}

func (c container) exec(args ...string) box.Result {
	return c.root.Run(append([]string{"nsenter", "--pid", "--mount", "--target", c.pid}, c.asUser(args...)...)...)
}

func (c container) check() box.Result { return c.exec("sh", "-c", c.health) }

func (c container) stop(t *testing.T) {
	t.Helper()
	c.root.Must("kill", "-TERM", c.pid)
	c.box.Until("PID 1 has ended", func() bool { return c.unit("MainPID") == "0" })
	if result := c.unit("Result"); result != "success" {
		t.Fatalf("SIGTERM ended it with %s", result)
	}
}

func unhealthy(t *testing.T, check box.Result, reason string) {
	t.Helper()
	if check.Code != 1 {
		t.Fatalf("exit %d in spite of %q:\n%s", check.Code, reason, check.Output())
	}
	contains(t, check.Output(), reason)
}

func TestTheContainerRecipe(t *testing.T) {
	im := followDockerfile(t)
	unhealthy(t, im.root.Run(im.asUser("sh", "-c", im.health)...), "not running")

	t.Log("where bwrap fails, as under an engine's defaults")
	c := im.start("confined", "mount --bind /usr/bin/false /usr/bin/bwrap; ")
	unhealthy(t, c.check(), "cannot be isolated")
	c.stop(t)

	t.Log("where it works")
	c = im.start("unconfined", "")
	if check := c.check(); check.Code != 0 {
		t.Fatalf("unhealthy:\n%s", check.Output())
	}
	contains(t, c.exec("ps", "-o", "args=", "-p", "1").Output(), "rulith start")
	contains(t, c.exec("sh", "-c", "mkdir ~/app && rulith project open ~/app").Output(), "/home/rulith/app")
	contains(t, c.exec("rulith", "tool", "call", "run_command", `{"command": "echo $((6 * 7))th"}`).Output(), "42th")

	t.Log("killed in mid-command, and begun again on the same volume")
	im.root.Must(slices.Concat([]string{"systemd-run", "nsenter", "--pid", "--mount", "--target", c.pid},
		im.asUser("rulith", "tool", "call", "run_command", `{"command": "touch begun; sleep 600"}`))...)
	im.box.Until("the command runs", func() bool { return im.root.Run("test", "-e", "/home/rulith/app/begun").Code == 0 })
	im.root.Must("kill", "-KILL", c.pid)
	im.box.Until("PID 1 has ended", func() bool { return c.unit("MainPID") == "0" })
	c = im.start("again", "")
	if check := c.check(); check.Code != 0 {
		t.Fatalf("unhealthy:\n%s", check.Output())
	}
	contains(t, c.exec("rulith", "tool", "call", "run_command", `{"command": "ls"}`).Output(), "begun")

	t.Log("with a file planted in the release")
	im.root.Must("sh", "-ec", `for release in /opt/rulith/releases/*/; do touch "$release/planted"; done`)
	unhealthy(t, c.check(), "planted")
	c.stop(t)
}
