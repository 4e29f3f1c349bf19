// Package service starts and stops the supervisor in the way that the install
// chose: through the system's service manager, or in the background.
//
// Start returns only once the roles have settled, or with the reason why the
// supervisor gave up. Start and Stop are safe to repeat.
package service

import (
	"context"
	"errors"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Managed says whether a service manager runs this install, so that it returns after a reboot.
func Managed(r *installed.Record) bool {
	return r.Service == installed.ServiceUser || r.Service == installed.ServiceSystem
}

// Start starts the supervisor unless one runs.
func Start(ctx context.Context, l folders.Layout, r *installed.Record) (control.Status, error) {
	if err := checkPrivilege(l, r, "start"); err != nil {
		return control.Status{}, err
	}
	since := time.Now()
	if control.Held(l) {
		return control.Settle(ctx, l, since)
	}
	launch := launchInBackground
	if Managed(r) {
		launch = launchManaged
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ended, err := launch(ctx, l, r)
	if err != nil {
		return control.Status{}, err
	}
	// A supervisor that dies before it can write down why must not be waited for.
	go func() {
		if err := ended(); err != nil {
			cancel(err)
		}
	}()
	status, err := control.Settle(ctx, l, since)
	if death, ok := errors.AsType[*fault.Error](context.Cause(ctx)); ok {
		return status, explain(ctx, l, since, death)
	}
	return status, err
}

// explain prefers the supervisor's own last words to what was seen from outside.
func explain(ctx context.Context, l folders.Layout, since time.Time, death *fault.Error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// Under launchd a refusal exits 0, so its code is not seen from outside.
	if _, err := control.Settle(ctx, l, since); ctx.Err() == nil && err != nil && (fault.CodeOf(err) == death.Code || death.Code == fault.Failed) {
		return err
	}
	return death
}

// Stop drains the roles and ends the supervisor, however it was started.
func Stop(ctx context.Context, l folders.Layout, r *installed.Record) error {
	if err := checkPrivilege(l, r, "stop"); err != nil {
		return err
	}
	if Managed(r) {
		if err := Spec(l, r).Stop(ctx); err != nil && !errors.Is(err, osservice.ErrNoManager) {
			return err
		}
	}
	return control.Stop(ctx, l)
}

// Restart is Stop, then Start. It stops nothing if the manager could not start it again.
func Restart(ctx context.Context, l folders.Layout, r *installed.Record) (control.Status, error) {
	if err := checkPrivilege(l, r, "restart"); err != nil {
		return control.Status{}, err
	}
	if Managed(r) {
		if err := Spec(l, r).Startable(ctx); err != nil {
			return control.Status{}, withWayOut(err)
		}
	}
	if err := Stop(ctx, l, r); err != nil {
		return control.Status{}, err
	}
	return Start(ctx, l, r)
}

// launchManaged asks the service manager. Like launchInBackground, it returns a
// function that waits for the supervisor to fail.
func launchManaged(ctx context.Context, l folders.Layout, r *installed.Record) (ended func() error, err error) {
	spec := Spec(l, r)
	if err := spec.Start(ctx); err != nil {
		return nil, withWayOut(err)
	}
	return func() error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(500 * time.Millisecond):
			}
			if state, err := spec.State(ctx); err == nil && state.Phase != osservice.Running {
				return diedEarly(state.ExitCode).Hint("run `%s` to see why", spec.LogCommand())
			}
		}
	}, nil
}

func withWayOut(err error) error {
	if errors.Is(err, osservice.ErrNoManager) {
		return fault.From(err).Hint("run `rulith start` to do without the service, or `rulith install` to set it up again")
	}
	return err
}

// diedEarly passes on the exit codes that are part of rulith's contract.
func diedEarly(exitCode int) *fault.Error {
	code := fault.Code(exitCode)
	if code < fault.Usage || code > fault.Unprotected {
		code = fault.Failed
	}
	if exitCode <= 0 {
		return fault.New(code, "the supervisor was stopped as it started")
	}
	return fault.New(code, "the supervisor ended as it started, with exit code %d", exitCode)
}
