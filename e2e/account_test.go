//go:build linux && systemd

package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/e2e/box"
)

// account is an ordinary user of a computer of their own.
type account struct {
	box.Shell
	t    *testing.T
	box  *box.Box
	root box.Shell
}

// status spells out the public keys again, so that a renamed one fails here.
type status struct {
	Release    struct{ Version, Path string }
	Supervisor struct{ PID int }
	Agents     []struct {
		Roles map[string]role
	}
}

type role struct {
	State         string
	PID, Restarts int
}

func (s status) role(name string) role {
	if len(s.Agents) == 0 {
		return role{}
	}
	return s.Agents[0].Roles[name]
}

func (s status) both(state string) bool {
	return s.role("agent").State == state && s.role("worker").State == state
}

// newAccount boots a box. It makes t parallel.
func newAccount(t *testing.T, home string) account {
	t.Parallel()
	mounts := map[string]string{downloads: published}
	node, err := exec.LookPath("node")
	if err == nil {
		node, err = filepath.EvalSymlinks(node)
	}
	if err != nil {
		t.Fatalf("these tests need node: %v", err)
	}
	if !strings.HasPrefix(node, "/usr/") {
		mounts["/usr/local/bin/node"] = node
	}
	b := box.Start(t, mounts)
	a := account{Shell: b.AddUser("tester", home), t: t, box: b, root: b.Root()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("status:\n%s", a.Run(rulith, "status").Output())
		}
	})
	return a
}

func (a account) install(flags ...string) box.Result {
	a.t.Helper()
	return a.Exits(0, append([]string{rulith, "install", archive, "--key", publicKey}, flags...)...)
}

// configure gives both roles their credentials, and returns once they run.
func (a account) configure() status {
	a.t.Helper()
	for _, setting := range [][2]string{
		{"agent.env.TESTROLE_IMPORT", packages},
		{"worker.env.TESTROLE_IMPORT", packages},
		{"agent.env.RULITH_TOKEN", "the-agents-token"},
		{"worker.env.RULITH_CONNECTION", "a-connection"},
		{"worker.env.RULITH_CONNECTION_KEY", "the-workers-key"},
	} {
		a.Must("sh", "-c", `echo "$2" | "$0" config set "$1"`, rulith, setting[0], setting[1])
	}
	return a.awaitRunning()
}

func (a account) status() (s status) {
	a.t.Helper()
	result := a.Run(rulith, "status", "--json")
	if err := json.Unmarshal([]byte(result.Stdout), &s); err != nil {
		a.t.Fatalf("status: %v\n%s", err, result.Output())
	}
	return s
}

func (a account) awaitRunning() (s status) {
	a.t.Helper()
	a.box.Until("both roles run", func() bool { s = a.status(); return s.both("running") })
	return s
}

// doctor is the status of one of its checks.
func (a account) doctor(id string) string {
	a.t.Helper()
	var report struct{ Checks []struct{ ID, Status string } }
	result := a.Run(rulith, "doctor", "--json")
	err := json.Unmarshal([]byte(result.Stdout), &report)
	for _, check := range report.Checks {
		if check.ID == id {
			return check.Status
		}
	}
	a.t.Fatalf("doctor has no check %s: %v\n%s", id, err, result.Output())
	return ""
}

// unit is a property of the account's own service.
func (a account) unit(property string) string {
	a.t.Helper()
	return a.root.Run("setpriv", "--reuid", a.Name, "env", "XDG_RUNTIME_DIR=/run/user/"+a.Must("id", "-u"),
		"systemctl", "--user", "show", "--value", "--property", property, "rulith").Line()
}

func (a account) lingers() bool {
	return a.root.Run("test", "-e", "/var/lib/systemd/linger/"+a.Name).Code == 0
}

func (a account) alive(pid int) bool {
	return a.root.Run("test", "-e", "/proc/"+strconv.Itoa(pid)).Code == 0
}

// changeByte changes a file of the installed release, and keeps its size, mode and time.
func (a account) changeByte(path string) {
	a.t.Helper()
	a.root.Must("sh", "-ec", `touch -r "$0" /tmp/time; printf '\001' | dd of="$0" bs=1 seek=3 conv=notrunc; touch -r /tmp/time "$0"`, path)
}

// snapshot returns a function that fails the test if anything in dirs has changed since.
func (a account) snapshot(dirs ...string) (assertUnchanged func()) {
	list := func() []string {
		const script = `find "$@" -printf '%M %u:%g %p %l\n'; find "$@" -type f -exec sha256sum {} +`
		return strings.Split(a.root.Must(append([]string{"sh", "-ec", script, "sh"}, dirs...)...), "\n")
	}
	before := list()
	return func() {
		a.t.Helper()
		after := list()
		if added, gone := without(after, before), without(before, after); len(added)+len(gone) > 0 {
			a.t.Errorf("%v is not as it was\nnew:\n%.2000s\ngone:\n%.2000s", dirs, strings.Join(added, "\n"), strings.Join(gone, "\n"))
		}
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// assertNothingRuns looks for Rulith's and the roles' processes in the whole box.
func (a account) assertNothingRuns() {
	a.t.Helper()
	if left := a.root.Run("pgrep", "--list-full", "--full", "rulith|node").Stdout; left != "" {
		a.t.Errorf("still running:\n%s", left)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
