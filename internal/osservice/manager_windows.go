package osservice

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// manager is one of Windows' two ways: a program started at logon, which needs
// no administrator, or a service.
type manager interface {
	path() string
	conflict() error
	current() bool
	install(context.Context) error
	remove(context.Context) error
	start(context.Context) error
	stop(context.Context) error
	state() (State, error)
}

func (s Spec) manager() manager {
	if s.System {
		return controlManager{s}
	}
	return logon{s}
}

// Available is nil when Windows can take the service. The registry is the
// account's, so it cannot for a home folder that is not the account's own.
func Available(_ context.Context, s Spec) error {
	if s.System {
		return nil
	}
	profile, err := windows.GetCurrentProcessToken().GetUserProfileDirectory()
	if err != nil {
		return fmt.Errorf("%w: this account has no profile: %w", ErrNoManager, err)
	}
	own, _ := os.Stat(profile)
	if given, _ := os.Stat(s.UserHome); !os.SameFile(own, given) {
		return fmt.Errorf("%w: this account logs on with %s, not %s", ErrNoManager, profile, s.UserHome)
	}
	return nil
}

// Path is the program that Windows starts. It lies beside Program, or is it.
func (s Spec) Path() string { return s.manager().path() }

// Creates is every file that Install makes.
func (s Spec) Creates() []string {
	if s.System {
		return nil
	}
	return []string{s.Path()}
}

// LogCommand shows what is known of the service's last runs.
func (Spec) LogCommand() string { return "rulith logs" }

// Conflict is an error if something that is not this install's has the name.
func (s Spec) Conflict() error { return s.manager().conflict() }

// Current says whether Install would change nothing.
func (s Spec) Current() bool { return s.manager().current() }

// Install defines the service, to start at logon or at boot.
func (s Spec) Install(ctx context.Context) (changed bool, err error) {
	if s.Current() {
		return false, nil
	}
	return true, s.manager().install(ctx)
}

// Remove stops the service and takes away what Install made, or half made.
func (s Spec) Remove(ctx context.Context) error {
	if Available(ctx, s) != nil || s.Conflict() != nil {
		return nil //nolint:nilerr // what is there is not this install's
	}
	return s.manager().remove(ctx)
}

// Startable is nil if Windows knows the service.
func (s Spec) Startable(ctx context.Context) error {
	state, err := s.State(ctx)
	if err == nil && state.Phase == Missing {
		return fmt.Errorf("%w: the service is not registered", ErrNoManager)
	}
	return err
}

// Start launches the service.
func (s Spec) Start(ctx context.Context) error {
	if err := s.Startable(ctx); err != nil {
		return err
	}
	return s.manager().start(ctx)
}

// Stop ends the service. After a logon's, the supervisor is left to be drained through its channel.
func (s Spec) Stop(ctx context.Context) error {
	if err := s.Startable(ctx); err != nil {
		return err
	}
	return s.manager().stop(ctx)
}

// State asks Windows.
func (s Spec) State(ctx context.Context) (State, error) {
	if err := Available(ctx, s); err != nil {
		return State{}, err
	}
	return s.manager().state()
}

// Lingers is true, as there is nothing to turn on: only --system runs without a logon.
func Lingers(context.Context, string) (bool, error) { return true, nil }

// SetLinger has nothing to change.
func SetLinger(context.Context, string, bool) error { return nil }

func beside(program, name string) string { return filepath.Join(filepath.Dir(program), name) }
