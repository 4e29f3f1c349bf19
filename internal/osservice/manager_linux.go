package osservice

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/passwd"
)

// errAsleep is the one lack of a manager that lingering mends.
var errAsleep = errors.New("this account's systemd is not running")

// Available is nil when a service manager can take the service: at once or, for
// an account with no login session, as soon as SetLinger has started one.
func Available(ctx context.Context, s Spec) error {
	err := s.connect(ctx)
	if errors.Is(err, errAsleep) && mayLinger(ctx) {
		if lingers, _ := Lingers(ctx, s.User); !lingers {
			return nil
		}
	}
	return err
}

// connect makes sure that systemctl reaches the manager that s is meant for, and no other.
func (s Spec) connect(ctx context.Context) error {
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return fmt.Errorf("%w: this computer was not started by systemd", ErrNoManager)
	}
	if !s.System {
		me, err := lookUp(ctx, "")
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNoManager, err)
		}
		// The library finds the unit's folder through HOME, and the manager through the account.
		if !sameFolder(me.HomeDir, s.UserHome) || !sameFolder(me.HomeDir, os.Getenv("HOME")) {
			return fmt.Errorf("%w for %s: this account's systemd serves %s", ErrNoManager, s.UserHome, me.HomeDir)
		}
		if err := adoptRuntimeDir(); err != nil {
			return err
		}
		if !answers(ctx, s) {
			return fault.New(fault.Failed, "%w: %w", ErrNoManager, errAsleep).Hint("%s", lingerHint(me.Username, true))
		}
		return nil
	}
	if _, err := s.systemctl(ctx, "show", "--property=Version"); err != nil {
		return fmt.Errorf("%w: %w", ErrNoManager, err)
	}
	return nil
}

// adoptRuntimeDir points systemctl at this account's manager: su and sudo leave
// these variables unset, or set for the account that called them. They go into
// our own environment because the library passes no other to systemctl.
func adoptRuntimeDir() error {
	own := "/run/user/" + strconv.Itoa(os.Geteuid())
	if os.Getenv("XDG_RUNTIME_DIR") == own {
		return nil
	}
	return errors.Join(os.Setenv("XDG_RUNTIME_DIR", own), os.Unsetenv("DBUS_SESSION_BUS_ADDRESS"))
}

func answers(ctx context.Context, s Spec) bool {
	_, err := s.systemctl(ctx, "show", "--property=Version")
	return err == nil
}

// lookUp finds an account, or for "" this one. user.Current would take HOME's word for one that it misses.
func lookUp(ctx context.Context, name string) (*user.User, error) {
	return passwd.Find(ctx, cmp.Or(name, strconv.Itoa(os.Geteuid())))
}

// run returns a program's output, or an error that holds its complaint.
func run(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("`%s %s` failed: %w", program, strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(output)), nil
}
