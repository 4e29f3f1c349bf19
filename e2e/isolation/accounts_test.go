//go:build linux && systemd

package isolation

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/e2e/box"
)

// TestOtherAccounts runs this package's other tests, which have just run as
// root, on a computer with a real systemd.
func TestOtherAccounts(t *testing.T) {
	const boxKit = "/srv/kit"
	if output, err := exec.Command("chmod", "-R", "a+rX", kit).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	mounts := map[string]string{boxKit: kit, "/opt/go": strings.TrimSpace(output(t, "go", "env", "GOROOT"))}
	if node := strings.TrimSpace(output(t, "node", "-p", "process.execPath")); !strings.HasPrefix(node, "/usr/") {
		mounts["/usr/local/bin/node"] = node
	}
	// In a box the kernel lets bwrap mount /proc even below that row's mask, so the row holds only outside.
	elsewhere := t.Name() + "|TestWhatACommandTries/container_that_masks"
	tests := []string{
		"env", kitVariable + "=" + boxKit, "PATH=/opt/go/bin:/usr/local/bin:/usr/bin",
		filepath.Join(boxKit, "probe"), "-test.v", "-test.skip", elsewhere,
	}
	run := func(t *testing.T, s box.Shell, prefix ...string) {
		result := s.Run(slices.Concat(prefix, tests)...)
		if result.Code != 0 || !strings.Contains(result.Stdout, "--- PASS: TestWhatACommandTries ") {
			t.Errorf("exit %d\n%s", result.Code, result.Output())
		}
	}
	t.Run("an ordinary user", func(t *testing.T) {
		run(t, box.Start(t, mounts).AddUser("tester", "/home/tester"))
	})
	t.Run("under the service manager", func(t *testing.T) {
		b := box.Start(t, mounts)
		tester := b.AddUser("tester", "/home/tester")
		uid := tester.Must("id", "-u")
		b.Root().Must("loginctl", "enable-linger", tester.Name)
		b.Root().Must("systemctl", "start", "user@"+uid)
		run(t, tester.With("XDG_RUNTIME_DIR=/run/user/"+uid), "systemd-run", "--user", "--wait", "--pipe", "--quiet")
	})
}

func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	said, err := exec.Command(name, args...).Output()
	if err != nil {
		t.Fatalf("these tests need %s: %v", name, err)
	}
	return string(said)
}
