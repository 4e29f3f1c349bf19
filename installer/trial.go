package installer

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/builtin"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/service"
)

// probation is how long a role must stay up on a new release.
const probation = 5 * time.Second

// prepareTrial lets running commands finish, and notes in the record to be
// which roles the new release must keep healthy, and what to go back to.
func (in *install) prepareTrial(ctx context.Context) error {
	if !in.switching || in.DryRun || in.NoService || !control.Held(in.Layout) {
		return nil
	}
	// A supervisor that cannot answer has no commands to wait for, and no healthy role.
	_ = control.AwaitCommands(ctx, in.Layout, func() {
		in.Terminal.note("Waiting for running commands to finish. Ctrl-C leaves everything as it is.")
	})
	status, _ := control.Ask(ctx, in.Layout)
	trial := &installed.Trial{Earlier: *in.old}
	for _, role := range rolesIn(status, control.Running) {
		trial.Healthy = append(trial.Healthy, role.name)
	}
	in.record.Trial = trial
	return ctx.Err()
}

// judgeTrial puts the supervisor on the recorded release and watches the roles.
// Then it keeps that release, or goes back and says why.
func (in *install) judgeTrial(ctx context.Context) error {
	trial, version := in.record.Trial, in.record.Current.Version
	in.Terminal.note("Switching to " + title(version) + ", and watching the roles.")
	status, err := in.activate(ctx, &in.record)
	if err == nil {
		status, err = in.watch(ctx, trial)
	}
	if err == nil {
		in.record.Trial, in.result.Status = nil, &status
		return in.record.Save(in.Layout)
	}
	failure, interrupted := fault.From(err), ctx.Err() != nil
	verdict := title(version) + " does not run"
	if interrupted {
		verdict = "the switch to " + title(version) + " was interrupted"
	}
	if err := in.goBack(context.WithoutCancel(ctx), trial.Earlier); err != nil {
		return fault.New(fault.Failed, "%s, and going back failed: %w", verdict, err).
			Detail(failure.Cause()).Hint("mend that, then run `rulith install` to repair the install")
	}
	wentBack := fault.New(fault.Failed, "%s, so Rulith went back to %s", verdict, title(in.record.Current.Version))
	if interrupted {
		return wentBack.Hint("run the command again, and let it watch the roles")
	}
	return wentBack.Detail(failure.Summary).Detail(failure.Details...).Hint("`rulith logs` shows what it printed")
}

// activate has a supervisor run r's release. One whose program is unchanged
// stays, and so keeps the credentials in its environment.
func (in *install) activate(ctx context.Context, r *installed.Record) (control.Status, error) {
	since := time.Now()
	status, err := control.Ask(ctx, in.Layout)
	switch stale := err == nil && in.programIsNewer(status); {
	case stale && r.Service == installed.ServiceNone:
		in.outcome.warn("the supervisor was started by hand, and still runs the earlier program", "stop it and run `rulith start` again")
	case stale, err != nil:
		in.outcome.note("restart the supervisor")
		return service.Restart(ctx, in.Layout, r)
	}
	in.outcome.note("restart the roles")
	if _, err := control.Reload(ctx, in.Layout); err != nil {
		return status, err
	}
	return control.Settle(ctx, in.Layout, since)
}

// watch is an error unless every role that was healthy runs, with one process, for the whole probation.
func (in *install) watch(ctx context.Context, trial *installed.Trial) (control.Status, error) {
	// Another kind of release needs other credentials, which cannot be asked of it beforehand.
	mayNeedSetup := trial.Earlier.HasBuiltInRoles(in.Layout) && !builtin.Serves(in.manifest)
	watching, cancel := context.WithTimeout(ctx, probation)
	defer cancel()
	var last control.Status
	var unwell []string
	pids := map[string]int{}
	err := control.Watch(watching, in.Layout, func(status control.Status) bool {
		last = status
		for _, role := range rolesIn(status, control.Starting, control.Running, control.Restarting, control.NeedsSetup, control.Blocked, control.Stopped) {
			if pids[role.name] == 0 {
				pids[role.name] = role.PID
			}
			switch {
			case !slices.Contains(trial.Healthy, role.name), mayNeedSetup && role.State == control.NeedsSetup:
			case role.State != control.Running || role.PID != pids[role.name]:
				unwell = append(unwell, fmt.Sprintf("%s is %s: %s", role.name, role.State, role.Reason))
			}
		}
		return len(unwell) == 0 && len(trial.Healthy) > 0
	})
	switch {
	case len(unwell) > 0:
		return last, fault.New(fault.Failed, "a role that was healthy did not become ready and stay up").Detail(unwell...)
	case ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) && last.Supervisor.PID != 0:
		return last, nil
	}
	return last, err
}

// goBack returns to an earlier record, and to the program that went with it.
func (in *install) goBack(ctx context.Context, earlier installed.Record) error {
	verified, err := earlier.Verify(ctx, in.Layout)
	if err != nil {
		return err
	}
	// The program first: until the record is written, the next command still knows to come here.
	if carriesProgram(verified.Manifest()) {
		err = in.copyProgram(ctx, filepath.Join(verified.Dir(), filepath.FromSlash(carriedName())))
	} else if in.restoreProgram != nil {
		err = in.restoreProgram()
	}
	if err == nil {
		err = earlier.Save(in.Layout)
	}
	if err != nil {
		return err
	}
	in.record, in.outcome.Changed, in.outcome.Changes = earlier, false, []string{}
	in.adopt(verified)
	outcome := in.outcome
	status, err := in.activate(ctx, &earlier)
	in.result.Status, in.outcome = &status, outcome
	return err
}

// finishTrial takes up where a command was killed between its switch and its verdict.
func (in *install) finishTrial(ctx context.Context) error {
	if in.old == nil || in.old.Trial == nil || in.DryRun {
		return nil
	}
	in.Terminal.note("Finishing an upgrade that was interrupted.")
	in.interrupted = in.old
	verified, err := in.old.Verify(ctx, in.Layout)
	switch {
	case err != nil:
		err = in.goBack(ctx, in.old.Trial.Earlier)
	case in.NoService:
		in.record.Trial = nil
		err = in.record.Save(in.Layout)
	default:
		in.adopt(verified)
		err = in.judgeTrial(ctx)
	}
	// That is settled now, whatever becomes of this command.
	settled := in.record
	in.old, in.undos = &settled, nil
	if err != nil && settled.Trial == nil {
		in.outcome.warn(fault.From(err).Cause(), fault.From(err).Fix())
		return nil
	}
	return err
}
