package installer

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/service"
)

// chooseService decides what will run the supervisor.
func (in *install) chooseService(ctx context.Context) error {
	if in.NoService {
		// A service that is already there is left alone.
		if in.old == nil {
			in.record.Service = installed.ServiceNone
		}
		return nil
	}
	in.record.Service = installed.ServiceUser
	if in.Layout.IsSystem {
		in.record.Service = installed.ServiceSystem
	}
	spec := service.Spec(in.Layout, &in.record)
	err := osservice.Available(ctx, spec)
	switch {
	case errors.Is(err, osservice.ErrNoManager):
		in.fallBack(err)
		return nil
	case err != nil:
		return err
	}
	if !in.hasEntry(unitEntry(spec)) {
		if err := spec.Conflict(); err != nil {
			return err
		}
	}
	if !spec.System {
		in.enableLinger(ctx, spec)
	}
	return nil
}

func (in *install) fallBack(why error) {
	in.record.Service = installed.ServiceBackground
	failure := fault.From(why)
	in.outcome.warn("Rulith runs in the background and will not survive a reboot: "+failure.Cause(),
		cmp.Or(failure.Fix(), "run `rulith service start` after each boot"))
}

// Without linger, a user service starts at login and ends at logout.
func (in *install) enableLinger(ctx context.Context, spec osservice.Spec) {
	if on, _ := osservice.Lingers(ctx, spec.User); on {
		return
	}
	if in.attempt(ctx, change{
		what:    "turn linger on for " + spec.User + ", so that the service starts at boot",
		entries: []ledger.Entry{{Kind: kindLinger, Path: spec.User}},
		do:      func() error { return osservice.SetLinger(ctx, spec.User, true) },
	}, "the service will run only while you are logged in", "run `sudo loginctl enable-linger "+printable.Word(spec.User)+"`") {
		return
	}
	// With no login session either, only linger could have started the account's manager.
	if err := spec.Startable(ctx); errors.Is(err, osservice.ErrNoManager) {
		in.fallBack(err)
	}
}

func unitEntry(spec osservice.Spec) ledger.Entry {
	entry := ledger.Entry{Kind: kindUserUnit, Path: spec.Path(), Value: spec.UserHome}
	if spec.System {
		entry.Kind = kindSystemUnit
	}
	return entry
}

func (in *install) defineService(ctx context.Context) error {
	spec := service.Spec(in.Layout, &in.record)
	if in.NoService || !service.Managed(&in.record) || spec.Current() {
		return nil
	}
	for _, path := range spec.Creates() {
		if err := in.makeFolder(ctx, filepath.Dir(path), public); err != nil {
			return err
		}
	}
	in.restart, in.redefined, spec.Password = true, true, in.password
	return in.apply(ctx, change{
		what: "define the service in " + spec.Path(), entries: []ledger.Entry{unitEntry(spec)},
		do: func() error { _, err := spec.Install(ctx); return err },
	})
}
