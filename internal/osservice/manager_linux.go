package osservice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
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

// Lingers says whether the account's services run while it is not logged in.
// An empty name is this account.
func Lingers(ctx context.Context, name string) (bool, error) {
	account, err := lookUp(ctx, name)
	if err != nil {
		return false, err
	}
	// loginctl knows nothing of an account with no session. logind C-escapes the name.
	file := strings.NewReplacer(`\`, `\\`, `'`, `\'`, `"`, `\"`).Replace(account.Username)
	_, err = os.Stat(filepath.Join("/var/lib/systemd/linger", file))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// SetLinger changes that. Turned on for this account, it returns once its manager answers.
func SetLinger(ctx context.Context, name string, on bool) error {
	account, err := lookUp(ctx, name)
	if err != nil {
		return err
	}
	if lingers, err := Lingers(ctx, name); err == nil && lingers == on {
		return nil
	}
	if _, err := run(ctx, "loginctl", "--no-ask-password", lingerVerb(on), account.Uid); err != nil {
		return fault.From(err).Hint("%s", lingerHint(account.Username, on))
	}
	if !on || account.Uid != strconv.Itoa(os.Geteuid()) {
		return nil
	}
	if err := adoptRuntimeDir(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for !answers(ctx, Spec{}) {
		select {
		case <-ctx.Done():
			return fault.New(fault.Failed, "%w: %w", ErrNoManager, errAsleep).
				Hint("run `systemctl status user@%s` to see why", account.Uid)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func lingerVerb(on bool) string {
	if on {
		return "enable-linger"
	}
	return "disable-linger"
}

func lingerHint(name string, on bool) string {
	return fmt.Sprintf("run `sudo loginctl %s %s`", lingerVerb(on), printable.Word(name))
}

// mayLinger asks, without changing anything, whether logind would let this account linger.
func mayLinger(ctx context.Context) bool {
	if _, err := run(ctx, "loginctl", "list-users"); err != nil {
		return false
	}
	if os.Geteuid() == 0 {
		return true
	}
	_, err := run(ctx, "pkcheck", "--action-id", "org.freedesktop.login1.set-self-linger", "--process", strconv.Itoa(os.Getpid()))
	return err == nil
}

// lookUp finds an account by name or number, or this one. Without cgo, os/user
// misses accounts from a directory service, and then takes HOME's word for it.
func lookUp(ctx context.Context, name string) (user.User, error) {
	if name == "" {
		name = strconv.Itoa(os.Geteuid())
	}
	line, _ := run(ctx, "getent", "passwd", "--", name)
	fields := strings.Split(line, ":")
	if len(fields) < 7 {
		return user.User{}, fmt.Errorf("this computer knows no account %s", name)
	}
	return user.User{Username: fields[0], Uid: fields[2], HomeDir: fields[5]}, nil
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
