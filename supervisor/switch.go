package supervisor

import (
	"maps"

	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/runtime/gitguard"
	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// unisolated says whether the plan is a Worker's whose switch is off.
func (p plan) unisolated() bool { return p.env[sandboxVar] != "" }

// isolated is the plan as it would be with the switch on.
func (p plan) isolated() plan {
	p.env = maps.Clone(p.env)
	delete(p.env, sandboxVar)
	return p
}

// followSwitch comes before any role takes new settings. With the switch on, it
// ends what ran without isolation, whoever turned it and whenever. With the
// switch off, it returns the commands that began under isolation and still run.
func (s *supervisor) followSwitch(name string, off bool) (unfinished []proctree.Identity) {
	if !off {
		s.endUnisolated(name)
		return nil
	}
	commands, _ := running.List(s.Layout) // what cannot be read delays nothing
	for _, c := range commands {
		if c.Agent == name && c.Isolated {
			unfinished = append(unfinished, c.Root)
		}
	}
	return unfinished
}

func (s *supervisor) endUnisolated(name string) {
	ended, err := running.End(s.ctx, s.Layout, running.Unisolated(name))
	for _, p := range ended.Stopped {
		s.say("%s is isolated again: stopped %s", name, p)
	}
	for _, p := range ended.Survivors {
		s.say("%s is isolated again, but could not stop %s; %s", name, p, running.SurvivorsAdvice)
	}
	s.sayTidied(ended.SetAside, err)
}

func (s *supervisor) sayTidied(setAside []gitguard.Finding, err error) {
	for _, finding := range setAside {
		s.say("after a command that was cut short: %s", finding)
	}
	if err != nil && s.ctx.Err() == nil {
		s.say("cannot clean up after commands: %s", s.explain(err).Reason)
	}
}

// postpone returns the plan that a Worker is to follow now. It stays on its
// isolated one, if nothing else has changed, until the unfinished commands
// have ended. s.mu is held.
func (s *supervisor) postpone(a *agent, next plan, unfinished []proctree.Identity) plan {
	worker := a.roles[control.WorkerRole]
	a.restartPending = len(unfinished) > 0 && next.unisolated() &&
		worker.status.PID != 0 && worker.keeper.plan.equal(next.isolated())
	if !a.restartPending {
		return next
	}
	if !a.waiting {
		a.waiting = true
		s.say("%s restarts without isolation once its running command finishes", worker.source())
		s.keepers.Go(func() {
			for _, command := range unfinished {
				if command.Wait(s.ctx) != nil {
					return
				}
			}
			s.update(func() { a.waiting = false })
			_ = s.reload(nil) // status and the log have its trouble
		})
	}
	return worker.keeper.plan
}

// switchedOn says whether this keeper's Worker still runs without the isolation that it should have.
func (k *keeper) switchedOn() bool {
	k.s.mu.Lock()
	defer k.s.mu.Unlock()
	a := k.s.agents[k.role.agent]
	return k.plan.unisolated() && a != nil && a.settings != nil && !a.settings.Isolation.Off
}

// register enters an unisolated Worker's tree among the running commands, since
// a Node Worker enters none of those that it starts.
func (k *keeper) register(p *process, root proctree.Identity) {
	entry := running.Command{Agent: k.role.agent, Program: k.role.kind, Root: root, Returned: true}
	entry.Worker, _ = proctree.Identify(p.PID()) // one that has ended needs no sparing
	entry, err := running.Enter(k.s.Layout, entry)
	if err != nil {
		k.say("cannot be registered, so what it starts will end with it unnamed: %v", err)
		return
	}
	p.entry = &entry
}
