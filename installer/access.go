package installer

import (
	"context"
	"fmt"

	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/runtime/running"
)

// canUndo says whether this program knows the entry's kind.
func canUndo(e ledger.Entry) bool {
	_, known := kinds()[e.Kind]
	return known || e.Kind == grant.Kind
}

// endAccess revokes every Agent's projects, and then ends every command, isolated or not.
func (u *uninstall) endAccess(ctx context.Context) {
	if u.asRoot {
		return
	}
	for _, e := range u.entries {
		if e.Kind == grant.Kind {
			u.do(fmt.Sprintf("revoke the project %s of Agent %s", e.Path, e.Agent), func() error {
				taken, err := grant.Take(ctx, u.Layout, func(g grant.Grant) bool { return g.Agent == e.Agent && g.Path == e.Path })
				for _, g := range taken {
					for _, path := range g.Left {
						u.result.warn(grant.LeftAdvice(path), "")
					}
				}
				return err
			})
		}
	}
	every := func(running.Command) bool { return true }
	var ended running.Ended
	var err error
	if u.DryRun {
		ended.Stopped, err = running.Processes(u.Layout, every)
	} else {
		ended, err = running.End(ctx, u.Layout, every)
	}
	if err != nil {
		u.result.warn("not every command could be looked after: "+err.Error(), "check for processes that Rulith's commands left running")
	}
	for _, p := range ended.Stopped {
		u.result.note(fmt.Sprintf("stop %s (pid %d)", p.Name, p.PID))
	}
	for _, p := range ended.Survivors {
		u.result.warn(fmt.Sprintf("could not stop %s (pid %d): %s", p.Name, p.PID, p.Reason), running.SurvivorsAdvice)
	}
	for _, finding := range ended.SetAside {
		u.result.warn(finding.String(), "")
	}
}
