//go:build wine

package wine_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// The two builds, in the folder that RULITH_WINE_PROGRAMS names.
const (
	normalBuild     = "rulith.exe"
	unenforcedBuild = "rulith-unenforced.exe"
)

// startupSwitches is what Settings shows as Startup apps.
const startupSwitches = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`

const patience = 2 * time.Minute

// account is Wine's one user, with a downloaded rulith.
type account struct {
	*testing.T
	folders.Layout
	program, dir string
	token        windows.Token // 0 is the test's own, which is not elevated
}

func newAccount(t *testing.T, build string) *account {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		t.Fatal("these tests change the account's own profile, and run only under .ci/wine")
	}
	a := &account{T: t, dir: t.TempDir()}
	var err error
	a.Layout, err = folders.Resolve(os.Getenv)
	a.check(err)
	a.program, err = filepath.Abs(filepath.Join(cmp.Or(os.Getenv("RULITH_WINE_PROGRAMS"), "../../bin/wine"), build))
	a.check(err)
	downloaded := a.program
	t.Cleanup(func() {
		if a.program = downloaded; t.Failed() {
			t.Log(a.run("logs").text)
		}
		a.run("uninstall", "--yes", "--purge")
	})
	return a
}

func (a *account) check(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

type outcome struct {
	code   int
	stdout []byte
	text   string // both streams
}

func (a *account) run(args ...string) outcome {
	a.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, a.program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = a.dir, &stdout, &stderr, patience
	cmd.Env, cmd.SysProcAttr = os.Environ(), &syscall.SysProcAttr{Token: syscall.Token(a.token)}
	if err := cmd.Run(); cmd.ProcessState == nil {
		a.Fatalf("%v; .ci/run shows how to build the two programs", err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.Bytes(), stdout.String() + stderr.String()}
}

// said is what a command printed.
type said struct {
	*testing.T
	text string
}

func (s said) has(words ...string) said {
	s.Helper()
	for _, want := range words {
		if !strings.Contains(s.text, want) {
			s.Errorf("%q is not in:\n%s", want, s.text)
		}
	}
	return s
}

func (s said) lacks(unwanted string) {
	s.Helper()
	if strings.Contains(s.text, unwanted) {
		s.Errorf("%q is in:\n%s", unwanted, s.text)
	}
}

func (a *account) exits(code int, args ...string) said {
	a.Helper()
	o := a.run(args...)
	if o.code != code {
		a.Fatalf("rulith %q exited with %d, not %d:\n%s", args, o.code, code, o.text)
	}
	return said{a.T, o.text}
}

func (a *account) must(args ...string) said {
	a.Helper()
	return a.exits(0, args...)
}

func (a *account) until(what string, holds func() bool) {
	a.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			a.Fatalf("waited in vain until %s:\n%s", what, a.run("status").text)
		}
	}
}

// await returns the first status that holds.
func (a *account) await(what string, holds func(control.Status) bool) (s control.Status) {
	a.Helper()
	a.until(what, func() bool {
		s = control.Status{}
		return json.Unmarshal(a.run("status", "--json").stdout, &s) == nil && holds(s)
	})
	return s
}

func worker(s control.Status) control.Role { return s.Role(folders.DefaultAgent, control.WorkerRole) }

func workerRuns(s control.Status) bool { return worker(s).State == control.Running }

func (a *account) doctor(want map[string]check.Status) {
	a.Helper()
	var report struct{ Checks []check.Result }
	a.check(json.Unmarshal(a.run("doctor", "--json").stdout, &report))
	found := map[string]check.Result{}
	for _, c := range report.Checks {
		found[c.ID] = c
	}
	for id, status := range want {
		if found[id].Status != status {
			a.Errorf("doctor's %s is not %s: %+v", id, status, found[id])
		}
	}
}

func (a *account) process(pid int) proctree.Identity {
	a.Helper()
	id, err := proctree.Identify(pid)
	a.check(err)
	return id
}

func (a *account) write(path, text string) {
	a.Helper()
	a.check(os.MkdirAll(filepath.Dir(path), 0o700))
	a.check(os.WriteFile(path, []byte(text), 0o600))
}

func (a *account) changeByte(path string) {
	a.Helper()
	data, err := os.ReadFile(path)
	a.check(err)
	data[len(data)/2] ^= 1
	a.check(os.Chmod(path, 0o600))
	a.write(path, string(data))
}

// traces lists the profile's files, and the registry values that an install touches.
func (a *account) traces() string {
	var found strings.Builder
	_ = filepath.WalkDir(a.User, func(path string, _ fs.DirEntry, _ error) error {
		if path == filepath.Dir(a.dir) {
			return fs.SkipDir
		}
		found.WriteString(path + "\n")
		return nil
	})
	for _, path := range []string{`Environment`, `Software\Rulith`, `Software\Microsoft\Windows\CurrentVersion\Run`, startupSwitches} {
		key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.QUERY_VALUE)
		if err != nil {
			continue
		}
		names, _ := key.ReadValueNames(0)
		for _, name := range names {
			value, _, _ := key.GetStringValue(name)
			found.WriteString(path + `\` + name + "=" + value + "\n")
		}
		key.Close()
	}
	return found.String()
}

// awaitTraces waits, because a running program's file can go only after it has ended.
func (a *account) awaitTraces(want string) {
	a.Helper()
	got := a.traces()
	for deadline := time.Now().Add(patience / 2); got != want && time.Now().Before(deadline); got = a.traces() {
		time.Sleep(200 * time.Millisecond)
	}
	for line := range strings.Lines(got) {
		if !strings.Contains(want, line) {
			a.Errorf("left behind: %s", line)
		}
	}
	for line := range strings.Lines(want) {
		if !strings.Contains(got, line) {
			a.Errorf("lost: %s", line)
		}
	}
}
