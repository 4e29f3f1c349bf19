package supervisor

import (
	"context"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// awaitCommands does not wait for commands that start later, or a busy Worker
// could put an upgrade off for ever. Those get the usual time to drain.
func (s *supervisor) awaitCommands(ctx context.Context, _ control.Request, send func(control.Reply) error) error {
	status, _ := s.status()
	ofWorkers := func() ([]running.Command, error) {
		commands, err := running.List(s.Layout)
		return slices.DeleteFunc(commands, func(c running.Command) bool {
			return c.Returned || c.Worker.PID != 0 || c.Owner.PID != status.Role(c.Agent, control.WorkerRole).PID
		}), err
	}
	commands, err := ofWorkers()
	if err == nil && len(commands) > 0 {
		err = send(control.Reply{Busy: true})
	}
	for _, c := range commands {
		if err == nil {
			err = awaitReturn(ctx, c, ofWorkers)
		}
	}
	if err != nil {
		return err
	}
	return send(control.Reply{})
}

// An unisolated command's root stays for as long as a job of it does, so only the register tells.
func awaitReturn(ctx context.Context, c running.Command, list func() ([]running.Command, error)) error {
	for ctx.Err() == nil {
		moment, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
		_ = c.Root.Wait(moment)
		cancel()
		if now, err := list(); err != nil || !slices.ContainsFunc(now, func(other running.Command) bool { return other.Root == c.Root }) {
			return err
		}
	}
	return ctx.Err()
}
