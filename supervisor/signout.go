package supervisor

import (
	"context"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// signOut stops both roles of an Agent, until its settings next change.
func (s *supervisor) signOut(_ context.Context, request control.Request, send func(control.Reply) error) error {
	s.markSignedOut(request.Agent)
	if err := s.reload(nil); err != nil {
		return err
	}
	var reply control.Reply
	reply.Status, _ = s.status()
	for _, entry := range s.Env {
		if name, _, _ := strings.Cut(entry, "="); request.Agent == folders.DefaultAgent && isDeployedCredential(entry) {
			reply.Deployed = append(reply.Deployed, name)
		}
	}
	slices.Sort(reply.Deployed)
	return send(reply)
}

// markSignedOut takes the settings as the sign-out left them, so that its own edit is no change.
func (s *supervisor) markSignedOut(name string) {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	left, err := settings.Load(s.Layout.Settings(name))
	s.update(func() {
		if a := s.agents[name]; a != nil {
			a.signedOut, a.everSignedOut, a.settings = true, true, nil
			if err == nil {
				a.settings = &left
			}
		}
	})
}

func signedOutPlan(r *role, builtIn bool) plan {
	return plan{off: control.Trouble{Reason: "signed out", Fix: r.credentialHint(builtIn)}}
}

// optionsFor withholds a deployment's credentials from an Agent that has signed out. s.mu is held.
func (s *supervisor) optionsFor(a *agent) Options {
	o := s.Options
	if a.everSignedOut {
		o.Env = slices.DeleteFunc(slices.Clone(o.Env), isDeployedCredential)
	}
	return o
}

func isDeployedCredential(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return deployedFor(name) != "" && settings.IsCredential(name, value)
}
