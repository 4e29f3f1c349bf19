package supervisor

import (
	"context"
	"fmt"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// role is one role of one Agent. The supervisor's mu guards all but the names.
type role struct {
	agent, kind string

	status  control.Role
	started bool    // it has had a process
	keeper  *keeper // that of the newest plan
	keepers int     // those that have not finished, the newest included
}

// source is the role's name in the log.
func (r *role) source() string { return r.agent + "/" + r.kind }

func (r *role) enter(state control.State, why control.Trouble) {
	if r.status.State != state {
		r.status.Since = time.Now()
	}
	r.status.State, r.status.Trouble, r.status.Overdue = state, why, false
}

// keeper carries out one plan for a role: it starts the process, and starts it
// again, until ctx ends because the plan changed or the supervisor stops.
type keeper struct {
	s      *supervisor
	role   *role
	plan   plan
	ctx    context.Context
	cancel context.CancelFunc
	retry  chan struct{} // wakes it while it is blocked
	done   chan struct{} // closed once its process tree, and every earlier one, is gone
}

// assign has a role follow a plan. If it does already, a blocked role tries again. s.mu is held.
func (s *supervisor) assign(r *role, p plan, verified *release.Verified) {
	previous := r.keeper
	if previous != nil && previous.plan.equal(p) {
		if r.status.State == control.Blocked && p.broken.Reason == "" {
			r.enter(control.Starting, control.Trouble{})
		}
		// Also when it is not blocked yet: a check under way may have looked too early.
		select {
		case previous.retry <- struct{}{}:
		default:
		}
		return
	}
	if previous != nil {
		previous.cancel()
		if p.off.Reason != "" {
			s.say("%s stops: %s", r.source(), p.off.Reason)
		} else {
			s.say("%s has new settings or a new release", r.source())
		}
	}

	r.status.Crashes = 0
	switch {
	case p.off.Reason != "":
		r.enter(control.Stopped, p.off)
	case p.broken.Reason != "":
		r.enter(control.Blocked, p.broken)
		s.say("%s is blocked: %s", r.source(), p.broken.Reason)
	case r.status.PID != 0:
		r.enter(control.Starting, control.Trouble{Reason: "its earlier process is finishing its work"})
	default:
		r.enter(control.Starting, control.Trouble{})
	}

	k := &keeper{s: s, role: r, plan: p, retry: make(chan struct{}, 1), done: make(chan struct{})}
	k.ctx, k.cancel = context.WithCancel(s.ctx)
	r.keeper = k
	r.keepers++
	s.keepers.Go(func() {
		defer close(k.done)
		defer k.cancel()
		if previous != nil {
			<-previous.done
		}
		if p.off.Reason == "" && p.broken.Reason == "" {
			// Neither the verification nor the chain of earlier keepers stays in memory.
			first := verified
			previous, verified = nil, nil
			k.keep(first)
		}
		s.update(func() {
			r.keepers--
			s.forgetRemoved()
		})
	})
}

// keep returns once ctx has ended, or only another plan can help.
func (k *keeper) keep(verified *release.Verified) {
	var crashes streak
	var refusal control.Trouble
	for k.ctx.Err() == nil {
		select {
		case <-k.retry: // this attempt answers it
		default:
		}
		p, err := k.launch(verified)
		verified = nil
		if err != nil {
			if k.ctx.Err() != nil {
				return
			}
			why := k.s.explain(err)
			if fault.CodeOf(err) == fault.Absent {
				k.show(control.Stopped, why)
				return
			}
			if why != refusal {
				k.say("is blocked: %s", why.Reason)
			}
			refusal = why
			k.change(func(r *role) {
				if len(k.retry) == 0 {
					r.enter(control.Blocked, why)
				}
			})
			k.sleep(k.s.pace.retry, k.retry)
			continue
		}
		refusal = control.Trouble{}

		end := k.attend(p, crashes)
		if end.final || k.ctx.Err() != nil {
			return
		}
		crashes = k.s.pace.after(crashes, end.ready)
		pause := k.s.pace.pause(crashes)
		why := control.Trouble{Reason: end.reason, Fix: k.logsHint()}
		if crashes.crashes > 1 {
			why.Reason = fmt.Sprintf("crashed %d times in a row; last it %s", crashes.crashes, end.reason)
			k.say("starts again in %s", pause)
		}
		k.change(func(r *role) {
			r.enter(control.Restarting, why)
			r.status.Crashes = crashes.crashes
		})
		k.sleep(pause, nil)
	}
}

// change alters the role's status, unless that is another keeper's by now.
func (k *keeper) change(change func(*role)) {
	k.s.update(func() {
		if k.ctx.Err() == nil {
			change(k.role)
		}
	})
}

func (k *keeper) show(state control.State, why control.Trouble) {
	k.change(func(r *role) { r.enter(state, why) })
}

func (k *keeper) say(format string, args ...any) {
	k.s.say("%s %s", k.role.source(), fmt.Sprintf(format, args...))
}

func (k *keeper) sleep(d time.Duration, wake <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-wake:
	case <-k.ctx.Done():
	}
}
