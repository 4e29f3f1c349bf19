package osservice

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
)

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
