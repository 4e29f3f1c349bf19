package control

import (
	"context"
	"os"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
)

// DrainTime is how long a role has to finish before it is killed. An idle Node Worker can need 25 s.
const DrainTime = 30 * time.Second

// Stop has the supervisor drain its roles, and returns once its process is
// gone. One that does not answer is signalled, and killed if that does not
// help. It is no error if none runs.
func Stop(ctx context.Context, l folders.Layout) error {
	return stop(ctx, l, DrainTime+patience)
}

func stop(ctx context.Context, l folders.Layout, grace time.Duration) error {
	if !Held(l) {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, grace/4)
	defer cancel()
	process, known := holder(l)
	_, unanswered := call(asking, l, OpStop)
	if unanswered != nil && !known {
		process, known = holder(l)
	}
	// Whoever can write the trace chooses the process, so only its owner acts on it.
	maySignal := known && ownedByMe(tracePath(l))
	gone := func() bool {
		if known {
			return !process.Alive()
		}
		return !Held(l)
	}

	if unanswered != nil && maySignal && ctx.Err() == nil {
		_ = process.Terminate() // whether it worked shows below
	}
	if waitFor(ctx, grace, gone) {
		return nil
	}
	if maySignal && ctx.Err() == nil {
		_ = process.Kill()
		if waitFor(ctx, patience, gone) {
			return nil
		}
	}
	if ctx.Err() != nil {
		return fault.New(fault.Failed, "the supervisor has not stopped yet: %w", ctx.Err())
	}
	return fault.New(fault.Failed, "the supervisor of %s does not stop", l.Home).Hint("end its `rulith start` process by hand")
}

// holder is the supervisor's process, unless that is this one or lies in another pid namespace.
func holder(l folders.Layout) (proctree.Identity, bool) {
	last, _ := readTrace(l)
	p := last.Process
	return p, p.PID > 0 && p.PID != os.Getpid() && p.Alive()
}

func waitFor(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		if !pause(ctx) {
			return false
		}
	}
	return true
}
