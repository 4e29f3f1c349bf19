package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/testrole"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/supervisor"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// foreground is a real `rulith start`, for what a script cannot do: signals and namespaces.
type foreground struct {
	*exec.Cmd
	t      *testing.T
	ctx    context.Context
	layout folders.Layout
	status control.Status
}

// startForeground returns once the roles run. Each has a detached child.
func startForeground(t *testing.T, setting string, wrapper ...string) *foreground {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	user := t.TempDir()
	l := folders.Layout{User: user, Home: filepath.Join(user, ".rulith"), Data: filepath.Join(user, "data"), System: filepath.Join(user, "system")}
	releasetest.Install(t, l, testrole.Files())

	line := append(wrapper, "rulith", "start") //nolint:gocritic // wrapper is not used again
	f := &foreground{Cmd: exec.CommandContext(ctx, line[0], line[1:]...), t: t, ctx: ctx, layout: l}
	f.Env = append(l.Env(), "HOME="+user, "PATH="+os.Getenv("PATH"),
		"TESTROLE_NO_SETUP=1", "TESTROLE_GRANDCHILD="+filepath.Join(user, "{role}.pid"), setting)
	f.Stderr = os.Stderr
	since := time.Now()
	f.check(f.Start())
	t.Cleanup(func() { _ = f.Wait() })
	var err error
	f.status, err = control.Settle(ctx, l, since)
	f.check(err)
	if worker := f.status.Role("default", "worker"); worker.State != control.Running {
		t.Fatalf("the Worker is %+v", worker)
	}
	return f
}

func (f *foreground) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *foreground) until(what string, holds func() bool) {
	f.t.Helper()
	for ; !holds(); time.Sleep(10 * time.Millisecond) {
		if f.ctx.Err() != nil {
			f.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (f *foreground) descendants() (all []proctree.Identity) {
	for _, role := range control.RoleNames() {
		text, err := os.ReadFile(filepath.Join(f.layout.User, role+".pid"))
		f.check(err)
		detached, err := strconv.Atoi(strings.TrimSpace(string(text)))
		f.check(err)
		for _, pid := range []int{detached, f.status.Role("default", role).PID} {
			process, err := proctree.Identify(pid)
			f.check(err)
			f.t.Cleanup(func() { _ = process.Kill() })
			all = append(all, process)
		}
	}
	return all
}

func (f *foreground) log() string {
	logs := exec.Command("rulith", "logs")
	logs.Env = f.Env
	text, err := logs.Output()
	f.check(err)
	return string(text)
}

func TestNothingOutlivesAKilledSupervisor(t *testing.T) {
	f := startForeground(t, "TESTROLE_IGNORE_STOP=1")
	descendants := f.descendants()
	f.check(f.Process.Kill())
	for _, process := range descendants {
		f.until(fmt.Sprint(process.PID, " is gone"), func() bool { return !process.Alive() })
	}
	f.until("status says that it was killed", func() bool {
		status, _ := control.Report(f.ctx, f.layout)
		return strings.Contains(status.Supervisor.Reason, "killed")
	})
}

func TestACrashCanDumpNoSecret(t *testing.T) {
	f := startForeground(t, "", "sh", "-c", `ulimit -c "$(ulimit -Hc)" && exec "$@"`, "sh")
	for _, pid := range []int{f.Process.Pid, f.status.Role("default", "agent").PID} {
		limits, err := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid))
		f.check(err)
		filter, err := os.ReadFile(fmt.Sprintf("/proc/%d/coredump_filter", pid))
		f.check(err)
		if !strings.Contains(strings.Join(strings.Fields(string(limits)), " "), "core file size 0 0 ") || string(filter) != "00000000\n" {
			t.Errorf("%d has the filter %s and the limits\n%s", pid, filter, limits)
		}
	}
}

func TestAFullDiskBlocksNoRole(t *testing.T) {
	f := startForeground(t, "TESTROLE_FLOOD=3000000", "unshare", "-Urm", "sh", "-ec", `
		logs=$HOME/.rulith/logs; umask 077; mkdir -p "$logs"
		mount -t tmpfs -o size=256k,mode=700 tmpfs "$logs"
		head -c 262144 /dev/zero >"$logs/fill"; exec "$@"`, "sh")
	logs := fmt.Sprintf("/proc/%d/root%s", f.Process.Pid, f.layout.Logs())
	f.check(os.Remove(filepath.Join(logs, "fill")))
	f.check(syscall.Kill(f.status.Role("default", "agent").PID, syscall.SIGKILL))
	f.until("the log says what it lost", func() bool {
		text, _ := os.ReadFile(filepath.Join(logs, supervisor.LogName))
		return strings.Contains(string(text), "lines lost")
	})
}

func TestASecondSignalKills(t *testing.T) {
	f := startForeground(t, "TESTROLE_IGNORE_STOP=1")
	descendants := f.descendants()
	f.check(f.Process.Signal(os.Interrupt))
	f.until("the Worker was asked to stop", func() bool { return strings.Contains(f.log(), "worker stopping") })
	f.check(f.Process.Signal(os.Interrupt))
	f.check(f.Wait())
	for _, process := range descendants {
		if process.Alive() {
			t.Errorf("%d outlived the supervisor", process.PID)
		}
	}
	if log := f.log(); !strings.Contains(log, "killed without draining") {
		t.Error(log)
	}
}

func TestStartAsPID1(t *testing.T) {
	f := startForeground(t, "TESTROLE_DRAIN=200", "unshare", "-Urpf", "--mount-proc", "--kill-child")
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", f.Process.Pid))
	first, notOne := strconv.Atoi(strings.TrimSpace(string(children)))
	f.check(errors.Join(err, notOne))
	if f.status.Supervisor.PID == 1 {
		t.Error("the supervisor is PID 1 itself, so nothing reaps orphans")
	}
	f.check(syscall.Kill(first, syscall.SIGTERM))
	f.check(f.Wait())
	if log := f.log(); !strings.Contains(log, "worker drained") {
		t.Error(log)
	}
}
