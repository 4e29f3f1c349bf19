package diagnosis

import (
	"context"
	"fmt"
	"runtime"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/sandbox"
	"github.com/rulith-dev/rulith/supervisor/nodeworker"
)

// isolationFacts is all that the isolation check goes by.
type isolationFacts struct {
	goos     string
	selfTest error
	gaps     []string
	off      []string // Agents
	worker   nodeworker.Facts
}

func isolation(ctx context.Context, l folders.Layout, record *installed.Record, worker nodeworker.Facts) check.Result {
	facts := isolationFacts{goos: runtime.GOOS, selfTest: sandbox.SelfTest(ctx, l, record.Bwrap), gaps: sandbox.Sandbox{}.Gaps(), worker: worker}
	agents, _ := settings.Agents(l) // the settings check reports what cannot be read
	for _, agent := range agents {
		if s, _ := settings.Load(l.Settings(agent)); s.Isolation.Off {
			facts.off = append(facts.off, agent)
		}
	}
	return facts.result()
}

func (f isolationFacts) result() check.Result {
	var found check.Findings
	for _, agent := range f.off {
		found.Add(check.Warn, fmt.Sprintf("isolation is off for Agent %s, so its commands can read credentials", agent),
			"run "+settings.CommandFor(agent, "isolation on"))
	}
	limit := f.worker.Limit()
	if limit != nil {
		found.Add(check.Warn, limit.Reason, limit.Fix)
	}
	if f.selfTest != nil {
		found.AddError(check.Fail, f.selfTest)
		return found.Result("isolation", "")
	}
	found.Add(check.OK, "a sandboxed command could not read the decoy credential", "")
	for _, gap := range f.gaps {
		// Only on Linux can a gap be closed. Elsewhere it is the same on every computer, and no fault of this one.
		if f.goos == "linux" {
			found.Add(check.Warn, gap, "use a newer kernel")
		} else {
			found.Add(check.OK, "this system leaves open: "+gap, "")
		}
	}
	if f.worker.Used && limit == nil {
		found.Add(check.OK, "the Node Worker isolates its own commands, without Rulith's extras: "+
			"it does not hide your other secrets, close the host's sockets or guard git's hooks and config", "")
	}
	return found.Result("isolation", "")
}
