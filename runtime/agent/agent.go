// Package agent is the built-in Agent.
package agent

import (
	"context"
	"os"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/runtime/agent/model"
	"github.com/rulith-dev/rulith/runtime/child"
)

// Serve is the whole role. It returns when the supervisor asks it to stop, or has gone.
func Serve(ctx context.Context, _ folders.Layout, agent, _ string) error {
	host, err := child.Connect()
	if err != nil {
		return err
	}
	if _, err := model.Configure(agent, os.Getenv); err != nil {
		failure := fault.From(err)
		return host.Send(child.Event{Type: child.Availability, State: child.NeedsSetup, Reason: failure.Cause() + "; " + failure.Fix()})
	}
	if err := host.Send(child.Event{Type: child.AgentReady, ManagedStop: true}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-host.Stop():
	}
	return nil
}
