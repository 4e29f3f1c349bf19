// Package installer puts a verified release on a machine, and takes it off again.
//
// An install is a list of steps. Each looks first and changes only what is not
// right yet, so a second run repairs or does nothing, and a dry run is the same
// code with the changes only listed. What a step changes is in the ledger
// beforehand. If a step fails, the earlier ones are undone. If the process is
// killed, the record names the old release or the new one, whole, and the next
// install or uninstall deals with the rest.
//
// With --system, root never acts on a file that the account can write: that
// part is done by a second process that runs as the account.
package installer

import (
	"context"
	"reflect"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Options says what to install, and how.
type Options struct {
	Layout    folders.Layout
	Source    string         // "" is where the installed release came from, or else the built-in one
	Version   string         // this program's, and so the built-in release's
	Policy    release.Policy // with no trust in it, the pinned trust
	Node      string         // "" finds one
	NoService bool
	System    bool
	User      string    // with System, the account that runs the service
	Publisher trust.Set // compiled into a published program, which then never seals itself
	DryRun    bool
	// AllowDowngrade accepts a lower version than the installed one.
	AllowDowngrade bool
	Getenv         func(string) string
	Terminal       Terminal
}

// install is one run of the steps.
type install struct {
	Options
	*transaction
	old      *installed.Record // nil if there is none that can be read
	record   installed.Record  // what the steps have decided
	manifest *manifest.Manifest
	result   Result
	restart  bool                   // a running supervisor is out of date
	password func() (string, error) // the account's, asked once

	redefined      bool         // the service is not the one that the running supervisor was started by
	upgrading      bool         // only the release is to change, not the service or the PATH
	switching      bool         // a whole release makes way for another, so there is a way back
	restoreProgram func() error // nil unless the program was replaced

	interrupted *installed.Record // as it was found, if a killed command had left it on trial
}

type step func(context.Context) error

// steps is the part of an install that is undone as a whole if any of it fails.
func (in *install) steps() []step {
	return []step{
		in.readRecord,
		in.finishTrial,
		in.placeRelease,
		in.tryProgram,
		in.prepareTrial,
		in.placeProgram,
		in.setUpAccount,
		in.putOnPath,
		in.chooseService,
		in.switchRecord,
		in.allowServiceLogon,
		in.defineService,
	}
}

// Install installs or repairs a release, and returns once each role is running
// or waiting for settings. An error without a Result means that all was undone.
// With one, the release is installed but does not run.
func Install(ctx context.Context, o Options) (*Result, error) {
	in := &install{Options: o}
	return in.perform(ctx, in.steps()...)
}

func (in *install) perform(ctx context.Context, steps ...step) (*Result, error) {
	if err := in.prepare(ctx); err != nil {
		return nil, err
	}
	var err error
	if in.transaction, err = begin(ctx, in.Layout, in.Layout.IsSystem, in.DryRun, in.Terminal); err != nil {
		return nil, err
	}
	defer in.end()

	if err := in.run(ctx, steps...); err != nil {
		return nil, err
	}
	switch {
	case in.record.Trial != nil && !in.DryRun:
		if err = in.judgeTrial(ctx); err == nil && !in.upgrading {
			in.restart = in.redefined
			err = in.start(ctx)
		}
	case in.upgrading && !in.DryRun && in.old.Current.Folder == in.record.Current.Folder && in.restoreProgram == nil:
		// At most the trust was renewed, which interrupts no command. A supervisor that is down reads it later.
		_, _ = control.Reload(ctx, in.Layout)
	case !in.upgrading || in.restart && control.Held(in.Layout):
		// With no way back, a role that fails leaves logs to read and settings to mend.
		err = in.start(ctx)
	}
	if in.record.Trial == nil {
		undone := err != nil && !in.outcome.Changed
		in.prune(ctx)
		if undone { // clearing away what it unpacked itself is no change
			in.outcome.Changed, in.outcome.Changes = false, []string{}
		}
	}

	in.result.Outcome = in.outcome
	in.result.Program, in.result.Node, in.result.Service = in.Layout.Binary(), in.record.Node, in.record.Service
	in.result.Next = in.nextSteps()
	return &in.result, err
}

// prepare refuses what it can before anything is written.
func (in *install) prepare(ctx context.Context) error {
	switch {
	case in.System:
		return in.prepareSystem(ctx)
	case in.User != "":
		return fault.New(fault.Usage, "--user goes with --system").Hint("add --system, or run the install as %s", in.User)
	case in.Layout.IsSystem:
		return fault.New(fault.Usage, "there is already a --system install in %s", in.Layout.System).
			Hint("%s to repair or replace it, or %s first", privilege.Advice("rulith install --system"), privilege.Advice("rulith uninstall"))
	}
	if err := checkHomeIsOwn(in.Layout); err != nil {
		return err
	}
	return checkSettings(in.Layout)
}

func (in *install) readRecord(context.Context) error {
	old, err := installed.Load(in.Layout)
	switch code := fault.CodeOf(err); {
	case err == nil:
		account := in.record.Account
		in.old, in.record = old, *old
		in.record.Account = account
	case code != fault.Absent && code != fault.Unverified:
		return err
	}
	return nil
}

// switchRecord is the one write at which the machine passes from the old install to the new.
func (in *install) switchRecord(ctx context.Context) error {
	if in.old != nil && reflect.DeepEqual(*in.old, in.record) {
		return nil
	}
	in.restart = in.restart || in.old == nil || !runsAlike(*in.old, in.record)
	path := in.Layout.Record()
	undo, err := in.keep(path)
	if err != nil {
		return err
	}
	return in.apply(ctx, change{
		what: "record the release and its trust in " + path,
		do: func() error {
			atomicfile.Sweep(path)
			return in.record.Save(in.Layout)
		},
		undo: undo,
	})
}

// runsAlike says whether two records differ at most in where the release came from.
func runsAlike(a, b installed.Record) bool {
	a.Current.Source, a.Current.SourceSHA256 = b.Current.Source, b.Current.SourceSHA256
	return reflect.DeepEqual(a, b)
}
