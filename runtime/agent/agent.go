// Package agent is the built-in Agent: it takes a task, and goes back and forth between
// the model and the Worker's Tools until the model is done.
//
// It alone holds the model key, which no event holds. It runs no command itself, and listens
// only on a socket that its owner alone can open. A task lasts as long as its caller stays.
package agent

import (
	"context"
	"log/slog"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/runtime/agent/model"
	"github.com/rulith-dev/rulith/runtime/child"
	"github.com/rulith-dev/rulith/runtime/worker/link"
)

// Serve is the whole role. It returns when the supervisor asks it to stop, or has gone.
func Serve(ctx context.Context, l folders.Layout, agent, _ string) error {
	host, err := child.Connect()
	if err != nil {
		return fault.New(fault.Usage, "%w", err).Hint("run `rulith service start`")
	}
	endpoint, err := model.Configure(agent, os.Getenv)
	if err != nil {
		return host.Send(child.Event{Type: child.Availability, State: child.NeedsSetup, Reason: fault.From(err).Line()})
	}
	listener, err := localsock.Listen(l.AgentSocket(agent))
	if err != nil {
		return err
	}
	defer listener.Close()
	if ctx, err = host.Ready(ctx, child.AgentReady); err != nil {
		return err
	}
	s := server{model: endpoint, log: slog.New(slog.NewTextHandler(os.Stdout, nil))}
	s.worker = func(ctx context.Context, folder string, o *mcp.ClientOptions) (*mcp.ClientSession, error) {
		return link.Connect(ctx, l, agent, folder, o)
	}
	return s.serve(ctx, listener)
}

// SplitReason parts the reason for which this Agent needs setup into its cause and its fix.
func SplitReason(reason string) (cause, fix string) {
	if i := strings.Index(reason, "; run `"); i >= 0 {
		return reason[:i], reason[i+len("; "):]
	}
	return reason, ""
}
