//go:build wine

package wine_test

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/internal/winsec"
)

const systemPassword = "correct horse"

// systemRig runs rulith against the prefix's own service manager and Program Files.
type systemRig struct {
	*testing.T
	program, folder, credentials string
	env                          []string
	token                        windows.Token // 0 is the test's own, which is not elevated
}

func newSystemRig(t *testing.T, program string) systemRig {
	program, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("RULITH_WINE_PROGRAMS"), "../../bin/wine"), program))
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	env := append(os.Environ(), "RULITH_HOME="+filepath.Join(home, "credentials"), "RULITH_DATA="+filepath.Join(home, "data"))
	// Unlike Windows, Wine elevates whoever asks for the linked token.
	token, err := windows.GetCurrentProcessToken().GetLinkedToken()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = token.Close() })
	return systemRig{t, program, filepath.Join(os.Getenv("ProgramFiles"), "Rulith"), filepath.Join(home, "credentials"), env, token}
}

func (r systemRig) unelevated() systemRig {
	r.token = 0
	return r
}

func (r systemRig) expect(code int, text, stdin string, args ...string) string {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.program, args...)
	cmd.Env, cmd.Stdin = r.env, strings.NewReader(stdin)
	cmd.SysProcAttr = &syscall.SysProcAttr{Token: syscall.Token(r.token)}
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) || strings.Contains(string(out), systemPassword) {
		logs, _ := filepath.Glob(filepath.Join(r.credentials, "logs", "*.log"))
		for _, path := range logs {
			text, _ := os.ReadFile(path)
			r.Logf("%s:\n%s", path, text)
		}
		status, _ := r.service()
		r.Logf("the service: %+v", status)
		r.Fatalf("rulith %q: %v; want exit %d with %q, and no password, in:\n%s", args, err, code, text, out)
	}
	return string(out)
}

func (r systemRig) supervisorPID() int {
	r.Helper()
	var status struct{ Supervisor struct{ PID int } }
	if err := json.Unmarshal([]byte(r.unelevated().expect(0, `"running"`, "", "status", "--json")), &status); err != nil {
		r.Fatal(err)
	}
	return status.Supervisor.PID
}

func (r systemRig) service() (status windows.SERVICE_STATUS, err error) {
	manager, err := mgr.Connect()
	if err != nil {
		r.Fatal(err)
	}
	defer manager.Disconnect() //nolint:errcheck // only read
	s, err := manager.OpenService("rulith")
	if err != nil {
		return status, err
	}
	defer s.Close()
	err = windows.QueryServiceStatus(s.Handle, &status)
	return status, err
}

func (r systemRig) awaitState(want uint32) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if status, err := r.service(); err == nil && status.CurrentState == want {
			return
		} else if time.Now().After(deadline) {
			r.Fatalf("the service is %+v, %v; want state %d", status, err, want)
		}
	}
}

func (r systemRig) expectNothingInstalled() {
	r.Helper()
	if _, err := r.service(); err == nil {
		r.Error("the service is registered")
	}
	if left, err := os.ReadDir(r.folder); err == nil {
		r.Errorf("%s is there, with %v", r.folder, left)
	}
}

func systemAccount(t *testing.T) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Services\rulith`, registry.QUERY_VALUE)
	if err != nil {
		t.Fatal(err)
	}
	defer key.Close()
	name, _, _ := key.GetStringValue("ObjectName")
	return name
}

// Wine reports every folder as its one user's.
func TestSystemInstallRefusesAFolderThatOthersCanChange(t *testing.T) {
	r := newSystemRig(t, "rulith.exe")
	r.expect(5, "can be changed by others than an administrator", systemPassword, "install", "--system")
	r.expectNothingInstalled()
}

func TestSystemService(t *testing.T) {
	r := newSystemRig(t, "rulith-unenforced.exe")
	sid, err := privilege.SID()
	if err != nil {
		t.Fatal(err)
	}
	r.unelevated().expect(2, "Run as administrator", systemPassword, "install", "--system")
	r.expect(2, "leave out --user", systemPassword, "install", "--system", "--user", "another")
	r.expect(2, "needs the password", "", "install", "--system")
	r.expect(0, "the right to log on as a service", "", "install", "--system", "--dry-run")
	r.expectNothingInstalled()

	r.expect(0, "the right to log on as a service", systemPassword+"\r\n", "install", "--system")
	if account := systemAccount(t); account != winsec.Name(sid) {
		t.Errorf("the service runs as %q, not %q", account, winsec.Name(sid))
	}
	r.awaitState(windows.SERVICE_RUNNING)
	first := r.supervisorPID()
	r.expect(0, "Nothing changed", "", "install", "--system")

	r.unelevated().expect(1, "only an administrator", "", "service", "stop")
	r.unelevated().expect(2, "Run as administrator", "", "uninstall", "--yes")
	r.expect(0, "stopped the supervisor", "", "service", "stop")
	r.awaitState(windows.SERVICE_STOPPED)
	r.expect(0, "was not running", "", "service", "stop")
	r.expect(0, "running", "", "service", "start")
	r.awaitState(windows.SERVICE_RUNNING)
	if r.supervisorPID() == first {
		t.Error("the first supervisor still runs")
	}

	r.expect(0, "stopped the supervisor", "", "service", "stop")
	if err := os.WriteFile(filepath.Join(r.credentials, "local.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.expect(2, "local.json", "", "service", "start")
	r.awaitState(windows.SERVICE_STOPPED)
	if status, _ := r.service(); status.ServiceSpecificExitCode != 2 {
		t.Errorf("after a refusal the service is %+v", status)
	}
	if err := os.Remove(filepath.Join(r.credentials, "local.json")); err != nil {
		t.Fatal(err)
	}
	r.expect(0, "start the supervisor", "", "install", "--system")

	r.expect(0, "take the right to log on as a service", "", "uninstall", "--purge", "--yes")
	r.expectNothingInstalled()
}
