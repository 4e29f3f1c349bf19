package installer

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/manifest/builtin"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/service"
)

// start leaves a supervisor running the recorded release, and is an error unless its roles are well.
func (in *install) start(ctx context.Context) error {
	status, err := control.Ask(ctx, in.Layout)
	running := err == nil
	if in.NoService {
		if running && (in.restart || !in.runsRecorded(status)) {
			in.outcome.warn("the running supervisor predates this install", "run `rulith service restart`")
		}
		return nil
	}
	if !running || in.restart || in.isStale(ctx, status) {
		what := "start the supervisor"
		if running {
			what = "restart the supervisor"
		}
		in.outcome.note(what)
		if in.DryRun {
			return nil
		}
		status, err = service.Restart(ctx, in.Layout, &in.record)
	} else if !in.DryRun {
		status, err = service.Start(ctx, in.Layout, &in.record)
	}
	if err != nil {
		return fault.From(fmt.Errorf("%s is installed, but did not start: %w", title(in.record.Current.Version), err))
	}
	in.result.Status = &status
	if unwell := rolesIn(status, control.Blocked, control.Restarting); len(unwell) > 0 && !in.DryRun {
		failure := fault.New(fault.Failed, "%s is installed, but does not run", title(in.record.Current.Version))
		for _, r := range unwell {
			failure = failure.Detail(fmt.Sprintf("%s is %s: %s", r.name, r.State, r.Reason))
			if r.Fix != "" && !slices.Contains(failure.Hints, r.Fix) {
				failure = failure.Hint("%s", r.Fix)
			}
		}
		return failure.Hint("`rulith logs` shows what it printed")
	}
	return nil
}

// isStale says whether a supervisor that answers still needs a restart: it
// blocked a role, an install was killed before restarting it, or it was started by hand.
func (in *install) isStale(ctx context.Context, status control.Status) bool {
	if len(rolesIn(status, control.Blocked)) > 0 || !in.runsRecorded(status) {
		return true
	}
	if in.programIsNewer(status) {
		return true
	}
	if !service.Managed(&in.record) {
		return false
	}
	state, err := service.Spec(in.Layout, &in.record).State(ctx)
	return err != nil || state.Phase != osservice.Running
}

func (in *install) runsRecorded(status control.Status) bool {
	return folders.Real(status.Release.Path) == folders.Real(in.record.Dir(in.Layout))
}

// programIsNewer says whether the program was replaced after that supervisor started.
func (in *install) programIsNewer(status control.Status) bool {
	info, err := os.Stat(in.Layout.Binary())
	return err == nil && info.ModTime().After(status.Supervisor.StartedAt) && info.ModTime().Before(time.Now())
}

type namedRole struct {
	control.Role
	name string // such as default/worker
}

func rolesIn(status control.Status, states ...control.State) []namedRole {
	var roles []namedRole
	for _, agent := range status.Agents {
		for _, name := range slices.Sorted(maps.Keys(agent.Roles)) {
			if role := agent.Roles[name]; slices.Contains(states, role.State) {
				roles = append(roles, namedRole{role, agent.Name + "/" + name})
			}
		}
	}
	return roles
}

func (in *install) nextSteps() []string {
	switch {
	case in.DryRun, in.upgrading, in.NoService && control.Held(in.Layout):
		return nil
	case in.NoService:
		return []string{"run `rulith start` to start it in the foreground, or `rulith service start` for the background"}
	case in.result.Status == nil:
		return nil
	}
	var next []string
	switch unset := len(rolesIn(*in.result.Status, control.NeedsSetup)) > 0; {
	case builtin.Serves(in.manifest):
		next = append(next, "`rulith example DIR` sets up three Tools to try, and `rulith mcp` serves the Worker to any MCP client")
		if unset {
			next = append(next, "for `rulith task`, name a model with `rulith config set agent.env.RULITH_MODEL_URL`, and likewise RULITH_MODEL and RULITH_MODEL_KEY")
		}
	case unset:
		next = append(next, "give each role that needs setup its settings with `rulith config set KEY`; it then starts by itself")
	}
	return append(next, "`rulith status` shows the roles, and `rulith doctor` checks this computer")
}
