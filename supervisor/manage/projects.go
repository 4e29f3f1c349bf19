package manage

import (
	"context"
	"errors"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/runtime/running"
)

// Opened is a project that is open now.
type Opened struct {
	project.Project
	Changed bool `json:"changed"`
}

// Withdrawal is the access that was ended, and what was stopped with it.
type Withdrawal struct {
	Agent   string            `json:"agent"`
	Revoked []project.Project `json:"revoked"`
	running.Ended
}

// OpenProject lets an Agent's commands write a folder.
func OpenProject(ctx context.Context, l folders.Layout, agent, dir string) (o Opened, err error) {
	record, err := installed.Load(l)
	if err == nil {
		err = checkOwner(l)
	}
	if err == nil {
		o.Project, o.Changed, err = project.Open(ctx, l, record, agent, dir)
	}
	return o, err
}

// RevokeProject takes a folder back, and ends the Agent's commands in it.
func RevokeProject(ctx context.Context, l folders.Layout, agent, dir string) (Withdrawal, error) {
	w := Withdrawal{Agent: agent}
	if err := checkOwner(l); err != nil {
		return w, err
	}
	p, err := project.Revoke(ctx, l, agent, dir)
	if p.Path == "" {
		return w, err
	}
	if err == nil {
		w.Revoked = []project.Project{p}
	}
	// A label that could not be restored is all the more reason to end them.
	err = errors.Join(err, w.end(ctx, l, func(c running.Command) bool { return c.Project == p.Path }))
	return w, err
}

// everything revokes all of the Agent's projects and ends all of its commands.
func (w *Withdrawal) everything(ctx context.Context, l folders.Layout) error {
	revoked, err := project.RevokeAll(ctx, l, w.Agent)
	w.Revoked = append(revoked, w.Revoked...)
	return errors.Join(err, w.end(ctx, l, func(running.Command) bool { return true }))
}

func (w *Withdrawal) end(ctx context.Context, l folders.Layout, pick func(running.Command) bool) error {
	// The grant is gone, so a Ctrl-C now would leave commands that no second try could name.
	ended, err := running.End(context.WithoutCancel(ctx), l, func(c running.Command) bool { return c.Agent == w.Agent && pick(c) })
	ended.Stopped, ended.SetAside = append(ended.Stopped, w.Stopped...), append(ended.SetAside, w.SetAside...)
	w.Ended = ended
	if err == nil && len(ended.Survivors) > 0 {
		return fault.New(fault.Failed, "not every process that the commands of Agent %s started could be stopped", w.Agent).Hint(running.SurvivorsAdvice)
	}
	return err
}
