// Package agent is the built-in Agent: it takes a task, and goes back and forth between
// the model and the Worker's Tools until the model is done.
//
// It alone holds the model key, which no event holds. It runs no command itself, and listens
// only on a socket that its owner alone can open. A task lasts as long as its caller stays.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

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

type server struct {
	model  model.Endpoint
	worker func(ctx context.Context, folder string, o *mcp.ClientOptions) (*mcp.ClientSession, error)
	log    *slog.Logger
}

// serve runs tasks side by side. When ctx ends it cancels them, and waits for them.
func (s server) serve(ctx context.Context, listener net.Listener) error {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			tasks.Go(func() { s.attend(ctx, conn) })
		case ctx.Err() != nil:
			return nil
		default:
			return err
		}
	}
}

// attend carries out the one task that a connection brings.
func (s server) attend(serving context.Context, conn net.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(serving)
	defer cancel()
	// A caller that has stopped reading must not hold up a stop.
	context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(time.Second)) })

	r := run{server: s, events: &sender{conn: conn, clear: s.model.Clear}}
	task, err := readTask(conn)
	if err == nil {
		go func() {
			_, _ = conn.Read(make([]byte, 1)) // the caller says no more, so this is its leaving
			cancel()
		}()
		err = r.carryOut(ctx, task)
	}

	last, outcome := Event{Type: Done, Step: r.step}, "done"
	switch {
	case err == nil:
	case serving.Err() != nil:
		err = fault.New(fault.Failed, "the Agent was stopped, or its settings changed, before the task was done").
			Hint("see `rulith status`, then give the task again")
		fallthrough
	case ctx.Err() == nil:
		last.Type, last.Error, outcome = Error, fault.From(err), "failed"
	default:
		last.Type, last.Error, outcome = Error, fault.From(errors.New("cancelled")), "cancelled"
	}
	// The task and the model's words are the user's, and stay out of the log.
	s.log.Info("task", "outcome", outcome, "steps", r.step)
	r.events.send(last)
}
