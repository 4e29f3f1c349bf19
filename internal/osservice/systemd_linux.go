package osservice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kardianos/service"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
)

// Path is the file that defines the service.
func (s Spec) Path() string { return s.unitPath() }

// Creates is every file and link that Install makes. It makes their missing folders too.
func (s Spec) Creates() []string { return []string{s.unitPath(), s.wantsLink()} }

// LogCommand shows what the manager knows of the service's last runs.
func (s Spec) LogCommand() string {
	if s.System {
		return "sudo journalctl -u " + Name
	}
	return "journalctl --user -u " + Name
}

// Conflict is an error if a service of the same name exists that is somebody's
// own, or belongs to another credential folder. Install would replace it.
func (s Spec) Conflict() error {
	if unit, _ := os.ReadFile(s.Path()); len(unit) == 0 || s.owns(string(unit)) {
		return nil
	}
	return fault.New(fault.Failed, "%s exists, and does not belong to this install", s.Path()).
		Hint("uninstall what it starts, or move %s away, or install with --no-service", printable.Word(s.Path()))
}

// Current says whether Install would change nothing.
func (s Spec) Current() bool {
	want, err := s.unit()
	if err != nil {
		return false
	}
	file, err := os.Lstat(s.Path())
	if err != nil || file.Mode() != 0o644 {
		return false
	}
	linked, err := os.Stat(s.wantsLink())
	have, _ := os.ReadFile(s.Path())
	return err == nil && os.SameFile(file, linked) && string(have) == want
}

// Install defines the service and enables it at boot, mending whatever an
// earlier attempt left. It does not start it.
func (s Spec) Install(ctx context.Context) (changed bool, err error) {
	unit, err := s.unit()
	if err != nil {
		return false, err
	}
	if err := s.connect(ctx); err != nil {
		return false, err
	}
	if s.Current() {
		// An earlier attempt may have been killed before the manager read the file.
		if stale, _ := s.systemctl(ctx, "show", "--value", "--property=NeedDaemonReload", unitName); stale != "no" {
			_, err = s.systemctl(ctx, "daemon-reload")
		}
		return false, err
	}
	// The library would make these world-writable under a lax umask.
	if err := makeFolders(filepath.Dir(s.wantsLink())); err != nil {
		return false, fmt.Errorf("cannot make the service's folder: %w", err)
	}
	library, err := s.library(unit)
	if err != nil {
		return false, err
	}
	// The library refuses a file that exists, heeds the umask and does not
	// sync, so the file is written once more whatever became of its attempt.
	registered := library.Install() == nil
	if err := atomicfile.Write(s.Path(), []byte(unit), 0o644); err != nil {
		return true, fmt.Errorf("cannot write the service's definition: %w", err)
	}
	if !registered {
		if err := removeFile(s.wantsLink()); err != nil {
			return true, err
		}
		if _, err := s.systemctl(ctx, "enable", unitName); err != nil {
			return true, err
		}
	}
	_, err = s.systemctl(ctx, "daemon-reload")
	return true, err
}

// Remove stops the service and takes away what Install made. It needs no
// manager to do the latter, and only System and UserHome of s.
func (s Spec) Remove(ctx context.Context) error {
	err := s.Stop(ctx)
	managed := err == nil
	if !managed && !errors.Is(err, ErrNoManager) {
		return err
	}
	// Not the library's Uninstall: it fails on half a service, and makes folders as it goes.
	if err := errors.Join(removeFile(s.wantsLink()), removeFile(s.Path())); err != nil || !managed {
		return err
	}
	// A failed unit stays listed until it is reset; one that did not fail cannot be.
	_, _ = s.systemctl(ctx, "reset-failed", unitName)
	_, err = s.systemctl(ctx, "daemon-reload")
	return err
}

// Startable is nil if the manager answers and knows the service.
func (s Spec) Startable(ctx context.Context) error {
	state, err := s.State(ctx)
	if err != nil {
		return err
	}
	if _, err := os.Stat(s.Path()); err != nil || state.Phase == Missing {
		return fault.New(fault.Absent, "the service's definition %s is missing or damaged", s.Path()).
			Hint("run `rulith install` again to repair it")
	}
	return nil
}

// Start returns once the manager has launched the program.
func (s Spec) Start(ctx context.Context) error {
	if err := s.Startable(ctx); err != nil {
		return err
	}
	// A plain start would sit out the pause after a crash.
	if state, _ := s.State(ctx); state.Phase == Restarting {
		return s.control(ctx, "restart")
	}
	return s.control(ctx, "start")
}

// Stop returns once every process of the service is gone.
func (s Spec) Stop(ctx context.Context) error {
	state, err := s.State(ctx)
	if err != nil || state.Phase == Missing || state.Phase == Stopped || state.Phase == Failed {
		return err
	}
	return s.control(ctx, "stop")
}

// State asks the manager.
func (s Spec) State(ctx context.Context) (State, error) {
	if err := s.connect(ctx); err != nil {
		return State{}, err
	}
	output, err := s.systemctl(ctx, "show", "--property="+stateProperties, unitName)
	if err != nil {
		return State{}, err
	}
	return parseState(output), nil
}

// control runs one of the library's verbs, which can be neither cancelled nor
// asked why they failed.
func (s Spec) control(ctx context.Context, verb string) error {
	library, err := s.library("")
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- service.Control(library, verb) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-done:
	}
	if err != nil {
		_, err = s.systemctl(ctx, verb, unitName)
	}
	return err
}

func (s Spec) library(unit string) (service.Service, error) {
	// The unit travels as a value: as the template, a path with {{ in it would be code.
	return service.New(nil, &service.Config{
		Name: Name, Executable: s.Program, Description: unit,
		Option: service.KeyValue{"UserService": !s.System, "SystemdScript": "{{Description}}"},
	})
}

func (s Spec) systemctl(ctx context.Context, args ...string) (string, error) {
	scope := "--user"
	if s.System {
		scope = "--system"
	}
	return run(ctx, "systemctl", append([]string{scope, "--no-ask-password"}, args...)...)
}
