package agent

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/agent/model"
)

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
