package installer

import (
	"context"

	"github.com/Masterminds/semver/v3"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
)

// Upgrade replaces the installed release while it runs, and goes back to it if
// a role that was healthy does not stay so. It leaves the service as it is,
// and starts no supervisor that was stopped. Without a Source it asks the old one.
func Upgrade(ctx context.Context, o Options) (*Result, error) {
	return replace(ctx, o, "rulith upgrade", func(in *install) step { return in.placeRelease })
}

// Rollback is Upgrade to the previous release, so a second one comes forward again.
func Rollback(ctx context.Context, o Options) (*Result, error) {
	return replace(ctx, o, "rulith rollback", func(in *install) step { return in.takePrevious })
}

func replace(ctx context.Context, o Options, command string, choose func(*install) step) (*Result, error) {
	if err := checkMayReplace(o.Layout, command); err != nil {
		return nil, err
	}
	o.System = o.Layout.IsSystem
	in := &install{Options: o, upgrading: true}
	return in.perform(ctx, in.readRecord, in.needRecord, in.finishTrial, choose(in), in.tryProgram, in.setUpAccount, in.prepareTrial, in.placeProgram, in.switchRecord)
}

func checkMayReplace(l folders.Layout, command string) error {
	if _, err := installed.Load(l); err != nil {
		return err
	}
	if l.IsSystem && !privilege.Held() {
		return fault.New(fault.Usage, "only %s can change the install in %s", privilege.Holder(), l.System).
			Hint("%s", privilege.Advice(command))
	}
	return nil
}

// needRecord catches an uninstall that had the lock first.
func (in *install) needRecord(context.Context) error {
	if in.old != nil {
		return nil
	}
	_, err := installed.Load(in.Layout)
	return err
}

func (in *install) takePrevious(ctx context.Context) error {
	if in.interrupted != nil && in.old.Current.Folder == wayBack(in.interrupted) {
		in.outcome.note("go back to " + title(in.old.Current.Version))
		return nil
	}
	if in.old.Previous == nil {
		return fault.New(fault.Failed, "there is no previous release to go back to").
			Hint("install an older one with `rulith upgrade SOURCE --allow-downgrade`")
	}
	in.record.Current, in.record.Previous = *in.old.Previous, &in.old.Current
	previous, err := in.record.Verify(ctx, in.Layout)
	if err != nil {
		failure := fault.From(err)
		return fault.New(failure.Code, "the previous release cannot be used: %s", failure.Summary).Detail(failure.Details...).
			Hint("if its publisher is no longer trusted, run `rulith trust add`; else get it again with `rulith upgrade SOURCE --allow-downgrade`")
	}
	in.adopt(previous)
	_, damaged := in.old.Verify(ctx, in.Layout)
	in.switching = damaged == nil
	in.outcome.note("go back to " + title(in.record.Current.Version))
	return nil
}

// wayBack is the folder that a rollback is after, given a record whose trial was
// interrupted. Finishing that trial may already lead there, and one more step would overshoot.
func wayBack(r *installed.Record) string {
	if previous := r.Trial.Earlier.Previous; previous != nil && previous.Folder == r.Current.Folder {
		return r.Current.Folder // it was a rollback itself
	}
	return r.Trial.Earlier.Current.Folder
}

// checkNotLower keeps an old release, which bears a good signature too, from passing for an upgrade.
func (in *install) checkNotLower(s release.Summary) error {
	if in.old == nil || in.AllowDowngrade || !isLower(s.Version, in.old.Current.Version) {
		return nil
	}
	// A Node runtime counts its versions apart from a sealed program's. A signed
	// program gets no such pass: its publisher's old Node release would get it too.
	if in.old.Current.BuiltIn && !carriesProgram(in.manifest) {
		return nil
	}
	return fault.New(fault.Failed, "%s is lower than the installed %s", title(s.Version), in.old.Current.Version).
		Hint("add --allow-downgrade if that is what you want")
}

func isLower(version, than string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(than)
	// Builds from source are all 0.0.0, in no order.
	return errA == nil && errB == nil && a.LessThan(b) && b.Major()+b.Minor()+b.Patch() > 0
}
