package worker

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/worker/link"
)

const (
	// acceptPause lets a shortage of descriptors pass.
	acceptPause = 100 * time.Millisecond
	// farewell is how long a client may take to read the answers to calls that a stop cut short.
	farewell = 3 * time.Second

	callLater    = "call again once `rulith status` shows the Worker running"
	instructions = "These Tools work in the projects that the user has opened with `rulith project open`. " +
		"Commands run in a sandbox that hides credentials. A refusal is final: tell the user the fix that it names."
)

var errStopping = errors.New("the Worker is stopping")

// serve answers clients until stopping ends, and then drains their calls.
func (w *worker) serve(stopping context.Context, listener net.Listener) {
	overdue, cut := context.WithCancelCause(context.WithoutCancel(stopping))
	defer cut(nil)
	context.AfterFunc(stopping, func() { _ = listener.Close() })

	var sessions sync.WaitGroup
	for stopping.Err() == nil {
		conn, err := listener.Accept()
		if err == nil {
			sessions.Go(func() { w.attend(stopping, overdue, conn) })
		} else if stopping.Err() == nil {
			w.say("cannot accept a connection: %v", err)
			time.Sleep(acceptPause)
		}
	}
	timer := time.AfterFunc(w.drainTime, func() { cut(errStopping) })
	defer timer.Stop()
	sessions.Wait()
}

// attend serves one client. The SDK cancels its calls when the connection drops.
func (w *worker) attend(stopping, overdue context.Context, conn net.Conn) {
	defer conn.Close()
	greeted := context.AfterFunc(stopping, func() { _ = conn.Close() })
	hello, transport, err := link.Accept(conn)
	if !greeted() {
		return
	}
	if err != nil {
		if !errors.Is(err, io.EOF) {
			w.say("turned a client away: %s", oneLine(err))
		}
		return
	}
	// Each call holds this for reading until its answer is sent: once a session is closing, the SDK drops answers.
	var unanswered sync.RWMutex
	session, err := w.server(overdue, hello.Folder, &unanswered).Connect(context.WithoutCancel(stopping), transport, nil)
	if err != nil {
		w.say("cannot begin a session: %v", err)
		return
	}
	defer context.AfterFunc(stopping, func() {
		unanswered.Lock()
		defer unanswered.Unlock()
		_ = session.Close()
	})()
	defer context.AfterFunc(overdue, func() { _ = conn.SetWriteDeadline(time.Now().Add(farewell)) })()
	_ = session.Wait() // however a client leaves, there is nobody to tell
}

// server is the Tools as a caller in folder has them.
func (w *worker) server(overdue context.Context, folder string, unanswered *sync.RWMutex) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "rulith", Title: "Rulith Worker", Version: w.version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, t := range w.tools {
		server.AddTool(t.Tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			c := &call{request: request, folder: folder}
			if !unanswered.TryRLock() {
				return w.answer(ctx, tool{Tool: t.Tool, id: t.id, run: turnAway}, c), nil
			}
			// The SDK ends a request's context after it has written the answer.
			defer context.AfterFunc(ctx, unanswered.RUnlock)
			ctx, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			defer context.AfterFunc(overdue, func() { cancel(context.Cause(overdue)) })()
			return w.answer(ctx, t, c), nil
		})
	}
	server.AddReceivingMiddleware(w.acceptIDs)
	return server
}

func turnAway(context.Context, *call) (*mcp.CallToolResult, error) {
	return nil, fault.New(fault.Refused, "refused: %w", errStopping).Hint(callLater)
}

// acceptIDs lets a caller name a Tool as the Tool Manifest does, which MCP would not list.
func (w *worker) acceptIDs(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
			for _, t := range w.tools {
				if t.id != "" && t.id == call.Params.Name {
					call.Params.Name = t.Name
				}
			}
		}
		return next(ctx, method, request)
	}
}

// takeTurn waits until fewer than maxCalls are at work.
func (w *worker) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case w.turns <- struct{}{}:
		return func() { <-w.turns }, nil
	case <-ctx.Done():
		return nil, fault.New(fault.Failed, "the call never began: %w", context.Cause(ctx))
	}
}
