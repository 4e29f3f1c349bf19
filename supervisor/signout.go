package supervisor

import (
	"context"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// signOut has both roles of an Agent start anew, whether or not their settings changed.
func (s *supervisor) signOut(_ context.Context, request control.Request, send func(control.Reply) error) error {
	s.update(func() {
		if a := s.agents[request.Agent]; a != nil {
			a.signOuts++
		}
	})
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

// optionsFor withholds a deployment's credentials from an Agent that has signed out. s.mu is held.
func (s *supervisor) optionsFor(a *agent) Options {
	o := s.Options
	if a.signOuts > 0 {
		o.Env = slices.DeleteFunc(slices.Clone(o.Env), isDeployedCredential)
	}
	return o
}

func isDeployedCredential(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return deployedFor(name) != "" && settings.IsCredential(name, value)
}
