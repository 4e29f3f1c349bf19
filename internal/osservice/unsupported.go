//go:build darwin

package osservice

import (
	"context"
	"fmt"
	"runtime"
)

func unsupported() error {
	return fmt.Errorf("%w: Rulith cannot register a service on %s", ErrNoManager, runtime.GOOS)
}

// Available is nil when a service manager can take the service.
func Available(context.Context, Spec) error { return unsupported() }

// Path is the file that defines the service.
func (Spec) Path() string { return "" }

// Definition is the content of that file.
func (Spec) Definition() (string, error) { return "", unsupported() }

// Creates is every file and link that Install makes.
func (Spec) Creates() []string { return nil }

// LogCommand shows what is known of the service's last runs.
func (Spec) LogCommand() string { return "rulith logs" }

// Conflict is an error if another service has the same name.
func (Spec) Conflict() error { return nil }

// Current says whether Install would change nothing.
func (Spec) Current() bool { return false }

// Install defines the service and enables it at boot.
func (Spec) Install(context.Context) (changed bool, err error) { return false, unsupported() }

// Remove takes away what Install made, which here is nothing.
func (Spec) Remove(context.Context) error { return nil }

// Startable is nil if the manager knows the service.
func (Spec) Startable(context.Context) error { return unsupported() }

// Start launches the service.
func (Spec) Start(context.Context) error { return unsupported() }

// Stop ends the service.
func (Spec) Stop(context.Context) error { return unsupported() }

// State asks the manager.
func (Spec) State(context.Context) (State, error) { return State{}, unsupported() }

// Lingers says whether the account's services run while it is not logged in.
func Lingers(context.Context, string) (bool, error) { return false, unsupported() }

// SetLinger changes that.
func SetLinger(context.Context, string, bool) error { return unsupported() }
