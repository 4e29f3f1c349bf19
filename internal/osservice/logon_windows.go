package osservice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/removal"
)

const (
	runKey = `Software\Microsoft\Windows\CurrentVersion\Run`
	// switchKey is where Settings and the Task Manager note that a Run entry is turned off.
	switchKey = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`
	// ownKey holds what a Run entry has no room for.
	ownKey       = `Software\Rulith`
	ownKeyFormat = "rulith-logon/1"
	// Windows ignores a longer Run entry.
	maxRunEntry = 260
)

// logon starts a windowless copy of the program from the account's Run key.
// That launcher stands in for a service manager: it restarts a crashed supervisor.
type logon struct{ Spec }

func (l logon) path() string { return beside(l.Program, "rulithw.exe") }

func (l logon) entry() string { return `"` + l.path() + `" service logon` }

func readText(key, name string) string {
	k, err := registry.OpenKey(registry.CURRENT_USER, key, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer k.Close()
	text, _, _ := k.GetStringValue(name)
	return text
}

func writeKey(key string, write func(registry.Key) error) error {
	k, _, err := registry.CreateKey(registry.CURRENT_USER, key, registry.SET_VALUE)
	if err == nil {
		defer k.Close()
		err = write(k)
	}
	if err != nil {
		return fmt.Errorf(`cannot write HKCU\%s: %w`, key, err)
	}
	return nil
}

func storedEnv() []string {
	k, err := registry.OpenKey(registry.CURRENT_USER, ownKey, registry.QUERY_VALUE)
	if err != nil || readText(ownKey, "Format") != ownKeyFormat {
		return nil
	}
	defer k.Close()
	env, _, _ := k.GetStringsValue("Environment")
	return env
}

// switchedOff goes by the lowest bit, which Microsoft does not document.
func switchedOff() bool {
	k, err := registry.OpenKey(registry.CURRENT_USER, switchKey, registry.QUERY_VALUE)
	if err != nil {
		return false
	}
	defer k.Close()
	state, _, _ := k.GetBinaryValue(Name)
	return len(state) > 0 && state[0]&1 != 0
}

// forgetSwitch leaves the entry on. The note would outlast it, and turn off a later install.
func forgetSwitch() error {
	k, err := registry.OpenKey(registry.CURRENT_USER, switchKey, registry.SET_VALUE)
	if err == nil {
		defer k.Close()
		err = k.DeleteValue(Name)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf(`cannot write HKCU\%s: %w`, switchKey, err)
	}
	return nil
}

func (l logon) conflict() error {
	if found := readText(runKey, Name); found != "" && !strings.EqualFold(found, l.entry()) {
		return fault.New(fault.Failed, "another program named %s already starts at logon: %s", Name, found).
			Hint("uninstall that one, or install with --no-service")
	}
	return nil
}

func (l logon) current() bool {
	if readText(runKey, Name) != l.entry() || switchedOff() || !slices.Equal(storedEnv(), l.Env) {
		return false
	}
	want, err := l.content()
	got, _ := os.ReadFile(l.path())
	return err == nil && bytes.Equal(got, want)
}

// content is what the launcher's file should hold.
func (l logon) content() ([]byte, error) {
	program, err := os.ReadFile(l.Program)
	if err != nil {
		return nil, err
	}
	return windowless(program)
}

// StartsAtLogon says whether the Run key names this install's launcher, even if that is gone.
func (s Spec) StartsAtLogon() bool {
	return !s.System && strings.EqualFold(readText(runKey, Name), logon{s}.entry())
}

func (l logon) install(ctx context.Context) error {
	if len(l.entry()) > maxRunEntry {
		return fault.New(fault.Usage, "%s is too long a path for Windows to start at logon", l.path()).Hint("set RULITH_DATA to a shorter one")
	}
	program, err := l.content()
	if err == nil {
		err = l.stop(ctx)
	}
	if err == nil {
		atomicfile.Sweep(l.path())
		err = atomicfile.Write(l.path(), program, 0o755)
	}
	if err == nil {
		err = writeKey(ownKey, func(k registry.Key) error {
			return errors.Join(k.SetStringValue("Format", ownKeyFormat), k.SetStringsValue("Environment", l.Env))
		})
	}
	if err == nil {
		err = forgetSwitch()
	}
	if err != nil {
		return err
	}
	return writeKey(runKey, func(k registry.Key) error { return k.SetStringValue(Name, l.entry()) })
}

func (l logon) remove(ctx context.Context) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	atomicfile.Sweep(l.path())
	var failures []error
	for _, err := range []error{
		writeKey(runKey, func(k registry.Key) error { return k.DeleteValue(Name) }),
		forgetSwitch(),
		registry.DeleteKey(registry.CURRENT_USER, ownKey),
		removal.Tree(l.path()),
	} {
		if !errors.Is(err, os.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func launcher() proctree.Identity {
	pid, start, _ := strings.Cut(readText(ownKey, "Launcher"), " ")
	number, _ := strconv.Atoi(pid)
	return proctree.Identity{PID: number, Start: start}
}

func noteLauncher(pid int) error {
	id, err := proctree.Identify(pid)
	if err != nil {
		return err
	}
	return writeKey(ownKey, func(k registry.Key) error { return k.SetStringValue("Launcher", fmt.Sprint(id.PID, " ", id.Start)) })
}

func (l logon) start(ctx context.Context) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	var token windows.Token
	var err error
	// A logon gives no administrator's rights, so an elevated terminal must not either.
	if privilege.Held() {
		if token, err = privilege.Shed(); err != nil {
			return err
		}
		defer token.Close()
	}
	// A terminal may keep its programs in a job that ends with it, and may forbid leaving that.
	for _, flags := range []uint32{windows.CREATE_BREAKAWAY_FROM_JOB, 0} {
		cmd := exec.Command(l.path(), "service", "logon")
		cmd.Dir, cmd.Env = os.Getenv("SystemRoot"), os.Environ()
		cmd.SysProcAttr = &syscall.SysProcAttr{Token: syscall.Token(token), CreationFlags: flags | windows.CREATE_NEW_PROCESS_GROUP}
		if err = cmd.Start(); err == nil {
			defer cmd.Process.Release() //nolint:errcheck // nothing to mend
			return noteLauncher(cmd.Process.Pid)
		}
	}
	return err
}

func (logon) stop(ctx context.Context) error {
	id := launcher()
	if !id.Alive() {
		return nil
	}
	if err := id.Kill(); err != nil {
		return err
	}
	return id.Wait(ctx)
}

func (l logon) state() (State, error) {
	if _, err := os.Stat(l.path()); err != nil || !strings.EqualFold(readText(runKey, Name), l.entry()) {
		return State{Phase: Missing}, nil //nolint:nilerr // that is the state
	}
	state := State{Phase: Stopped, Enabled: !switchedOff()}
	if id := launcher(); id.Alive() {
		state.Phase, state.PID = Running, id.PID
	} else if state.ExitCode, _ = strconv.Atoi(readText(ownKey, "ExitCode")); state.ExitCode != 0 {
		state.Phase = Failed
	}
	return state, nil
}

// ServeLogon is the launcher. It runs the supervisor until that stops, refuses
// to start, or keeps failing at once, as it does when another one runs.
func ServeLogon() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	env := storedEnv()
	if env == nil {
		return fault.New(fault.Absent, `HKCU\%s does not describe an install`, ownKey).Hint("run `rulith install`")
	}
	note := func(code int) error {
		return writeKey(ownKey, func(k registry.Key) error { return k.SetStringValue("ExitCode", strconv.Itoa(code)) })
	}
	if err := errors.Join(noteLauncher(os.Getpid()), note(0)); err != nil {
		return err
	}
	const steady, mostQuickFailures = 10 * time.Second, 5
	for failures := 0; ; failures++ {
		cmd := exec.Command(beside(self, "rulith.exe"), "start")
		cmd.Env, cmd.SysProcAttr = append(os.Environ(), env...), &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		began := time.Now()
		_ = cmd.Run() // one that did not start has the code -1
		if time.Since(began) > steady {
			failures = 0
		}
		// On Windows a Go panic has the exit code of a usage error, so that one is tried again too.
		if code := cmd.ProcessState.ExitCode(); !Restarts(code) && fault.Code(code) != fault.Usage || failures == mostQuickFailures {
			return note(code)
		}
		time.Sleep(time.Second << failures)
	}
}
