package supervisor

import (
	"fmt"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/child"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// afterword is how long an ended process's last messages and output may take to arrive.
const afterword = 2 * time.Second

// outcome is how one run of a role ended.
type outcome struct {
	final  bool          // only a change of settings can help
	reason string        // such as "exited with status 1"
	ready  time.Duration // how long it had been ready
}

// attendance is what is known of one run while it lasts.
type attendance struct {
	*keeper
	process *process
	crashes streak

	readyAt      time.Time
	managedStop  bool
	availability string
	needsSetup   bool
	stopping     bool
	drain        time.Duration

	// Each is nil, and so never fires, while it does not apply.
	overdue, proven, steady, deadline <-chan time.Time
	hurry                             <-chan struct{}
}

// attend follows a process from its start until its whole tree is gone.
func (k *keeper) attend(p *process, crashes streak) outcome {
	k.say("started, pid %d", p.PID())
	k.s.update(func() {
		r := k.role
		if r.started {
			r.status.Restarts++
		}
		if crashes.crashes > 0 {
			r.status.Recoveries++
		}
		r.started, r.status.PID = true, p.PID()
		if k.ctx.Err() == nil && r.status.State != control.Restarting {
			r.enter(control.Starting, control.Trouble{})
		}
	})
	a := &attendance{keeper: k, process: p, crashes: crashes, overdue: time.After(k.s.pace.overdue)}
	exit := a.untilExit()

	end := outcome{reason: describeExit(exit)}
	if !a.readyAt.IsZero() {
		end.ready = time.Since(a.readyAt)
	}
	a.hearOut()
	p.output.wait()
	k.say("%s", end.reason)
	if exit.Survivors > 0 {
		k.say("left %d processes that became another account's, and could not be ended", exit.Survivors)
	}
	lastWords := k.quote(p.output.end.lastWords())
	k.finish(p)

	if exit.Signal == "" {
		end.reason += lastWords
	}
	cause := setupCause(k.role.kind, exit)
	if cause != "" && !a.needsSetup && !a.stopping {
		a.awaitSetup(cause + lastWords)
	}
	end.final = a.needsSetup
	k.s.update(func() {
		r := k.role
		r.status.PID, r.status.Availability = 0, ""
		if k.ctx.Err() == nil && !end.final {
			r.enter(control.Restarting, control.Trouble{Reason: end.reason})
		}
	})
	return end
}

func (a *attendance) untilExit() proctree.Exit {
	events, unwanted := a.process.Events(), a.ctx.Done()
	for {
		select {
		case <-a.process.Done():
			return a.process.Wait()
		case event, open := <-events:
			if open {
				a.hear(event)
			} else {
				events = nil
			}
		case <-a.overdue:
			reason := fmt.Sprintf("is not ready after %s; still waiting", a.s.pace.overdue)
			a.say("%s", reason)
			a.change(func(r *role) {
				r.status.Overdue, r.status.Trouble = true, control.Trouble{Reason: reason, Fix: a.logsHint()}
			})
		case <-a.proven:
			a.show(control.Running, control.Trouble{})
		case <-a.steady:
			a.change(func(r *role) { r.status.Crashes = 0 })
		case <-unwanted:
			unwanted = nil
			a.askToStop()
		case <-a.deadline:
			a.say("did not stop within %s; killing it", a.drain)
			a.process.Kill()
		case <-a.hurry:
			a.hurry = nil
			a.say("is killed without draining")
			a.process.Kill()
		}
	}
}

// hearOut reads what a process said just before it ended.
func (a *attendance) hearOut() {
	for limit := time.After(afterword); ; {
		select {
		case event, open := <-a.process.Events():
			if !open {
				return
			}
			a.hear(event)
		case <-limit:
			go func() {
				for range a.process.Events() { //nolint:revive // its sender must not wait for ever
				}
			}()
			return
		}
	}
}

func (a *attendance) hear(event child.Event) {
	switch {
	case a.stopping:
	case event.Type == readyEvent(a.role.kind) && a.readyAt.IsZero():
		a.say("is ready")
		a.readyAt, a.managedStop = time.Now(), event.ManagedStop
		a.overdue, a.proven = nil, time.After(a.s.pace.probation(a.crashes))
		if a.crashes.crashes > 0 {
			a.steady = time.After(a.s.pace.steady)
		}
	case event.Type != child.Availability || event.State == a.availability:
	case event.State == child.NeedsSetup:
		a.awaitSetup("it needs setup" + a.quote(event.Reason))
		// Nothing that it does from here on counts, so it need not linger.
		a.askToStop()
	case event.State == child.Online || event.State == child.Offline:
		a.availability = event.State
		a.say("is %s%s", event.State, a.quote(event.Reason))
		a.change(func(r *role) { r.status.Availability = event.State })
	}
}

func (a *attendance) awaitSetup(reason string) {
	a.needsSetup = true
	a.say("waits for a change of settings: %s", reason)
	a.change(func(r *role) {
		fix := r.credentialHint(false)
		if a.s.record.HasBuiltInRoles(a.s.Layout) {
			// A built-in role names what to change in its own reason, which may have been cut.
			fix = "mend that, and it starts by itself; for the whole message, " + a.logsHint()
		}
		r.enter(control.NeedsSetup, control.Trouble{Reason: reason, Fix: fix})
		r.status.Availability, r.status.Crashes = "", 0
	})
}

func (a *attendance) askToStop() {
	if a.stopping {
		return
	}
	a.stopping = true
	a.overdue, a.proven, a.steady = nil, nil, nil
	if a.drain = a.s.pace.drain; a.switchedOn() {
		a.drain = a.s.pace.recall
	}
	a.deadline, a.hurry = time.After(a.drain), a.s.Hurry
	// A process that cannot be asked meets the deadline instead.
	go func(managed bool) { _ = a.process.AskToStop(managed) }(a.managedStop)
}

func readyEvent(kind string) string {
	if kind == control.WorkerRole {
		return child.WorkerReady
	}
	return child.AgentReady
}

// setupCause explains an exit that a restart would only repeat, and is empty for any other.
func setupCause(kind string, exit proctree.Exit) string {
	switch {
	case exit.Signal != "":
	case exit.Code == 3:
		return "its credential was rejected (exit 3)"
	case exit.Code == 4:
		return "another process took over its credential (exit 4)"
	case exit.Code == 2 && kind == control.WorkerRole:
		return "it refused its settings (exit 2)"
	}
	return ""
}

func describeExit(exit proctree.Exit) string {
	if exit.Signal != "" {
		return "was ended by " + exit.Signal
	}
	return fmt.Sprintf("exited with status %d", exit.Code)
}

// quote makes a process's own words fit to follow a reason. They are cleared
// before they are cut, or the cut could leave part of a secret.
func (k *keeper) quote(words string) string {
	const most = 300
	words = strings.TrimSpace(k.s.secrets.Clear(words))
	if len(words) > most {
		words = strings.ToValidUTF8(words[:most], "") + "…"
	}
	if words == "" {
		return ""
	}
	return ": " + words
}

func (k *keeper) logsHint() string {
	return "see " + settings.CommandFor(k.role.agent, "logs --role", k.role.kind)
}

func (r *role) credentialHint(builtIn bool) string {
	example := "agent.env.RULITH_TOKEN"
	if builtIn {
		example = "agent.env.RULITH_MODEL_KEY" // the only credential that the built-in roles use
	} else if r.kind == control.WorkerRole {
		example = "worker.env.RULITH_CONNECTION_KEY"
	}
	return "change its settings, as in " + settings.CommandFor(r.agent, "config set", example) + "; it then starts by itself"
}
