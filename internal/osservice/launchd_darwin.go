package osservice

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

func (s Spec) launchd() launchd {
	d := launchd{Spec: s, file: s.plistPath(), uid: os.Geteuid(), launchctl: runLaunchctl, age: processAge}
	// On macOS os/user asks the directory service, with or without cgo.
	if account, err := user.LookupId(strconv.Itoa(d.uid)); err == nil {
		d.ownHome = account.HomeDir
	}
	return d
}

func runLaunchctl(ctx context.Context, args ...string) (string, int, error) {
	output, err := exec.CommandContext(ctx, "/bin/launchctl", args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(output), exit.ExitCode(), ctx.Err()
	}
	return string(output), 0, err
}

// processAge is zero for a process that has gone.
func processAge(pid int) time.Duration {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return time.Since(time.Unix(info.Proc.P_starttime.Unix()))
}

// Available is nil when a service manager can take the service.
func Available(ctx context.Context, s Spec) error {
	_, err := s.launchd().connect(ctx)
	return err
}

// Path is the file that defines the service.
func (s Spec) Path() string { return s.plistPath() }

// Creates is every file that Install makes. It makes their missing folders too.
func (s Spec) Creates() []string { return []string{s.plistPath()} }

// LogCommand shows what is known of the service's last runs. launchd keeps none of its output.
func (Spec) LogCommand() string { return "rulith logs" }

// Conflict is an error if a job of the same name exists that is somebody's
// own, or belongs to another credential folder. Install would replace it.
func (s Spec) Conflict() error { return s.launchd().conflict() }

// Current says whether Install would change nothing.
func (s Spec) Current() bool { return s.launchd().current(context.Background()) }

// Install defines the service, to start at login or, for the system, at boot. It does not start it.
func (s Spec) Install(ctx context.Context) (changed bool, err error) { return s.launchd().install(ctx) }

// Remove stops the service and takes away what Install made. It needs no
// manager to do the latter, and only System and UserHome of s.
func (s Spec) Remove(ctx context.Context) error { return s.launchd().remove(ctx) }

// Startable is nil if the manager answers and the service is defined.
func (s Spec) Startable(ctx context.Context) error {
	_, err := s.launchd().startable(ctx)
	return err
}

// Start returns once the manager has launched the program.
func (s Spec) Start(ctx context.Context) error { return s.launchd().start(ctx) }

// Stop returns once the service is gone.
func (s Spec) Stop(ctx context.Context) error { return s.launchd().stop(ctx) }

// State asks the manager.
func (s Spec) State(ctx context.Context) (State, error) { return s.launchd().state(ctx) }

// Lingers is true, so that nothing tries to turn it on: macOS has no such setting.
func Lingers(context.Context, string) (bool, error) { return true, nil }

// SetLinger has nothing to set.
func SetLinger(context.Context, string, bool) error { return nil }
