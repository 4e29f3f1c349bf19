package link

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
)

const workerLost = "the Worker stopped before it answered, as it does when its settings change; the call may have run in part"

// Bridge carries MCP between a client's streams and the Worker that dial
// reaches, until ctx ends, or in does and all that was asked has been answered.
//
// It outlives the Worker. Calls in flight then fail, and are never repeated,
// since they may have had effects. The next call dials again, and the new Worker
// is told the client's handshake first.
func Bridge(ctx context.Context, in io.Reader, out io.Writer, dial func(context.Context) (net.Conn, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	b := &bridge{dial: dial, out: out, pending: map[jsonrpc.ID]string{}}
	if err := b.connect(ctx); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	// A client that has stopped reading must not keep this process from ending.
	done := make(chan error, 1)
	go func() { done <- b.run(ctx, readLines(ctx, in)) }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-done:
		return err
	}
}

type bridge struct {
	dial   func(context.Context) (net.Conn, error)
	out    io.Writer
	outErr error

	worker  net.Conn    // nil between two Workers
	replies <-chan line // nil with it
	hangUp  func()

	pending                 map[jsonrpc.ID]string // the method of each unanswered request
	initialize, initialized []byte                // the client's handshake
}

// line is a line of a stream, or the error that ended it.
type line struct {
	text []byte
	err  error
}

func readLines(ctx context.Context, r io.Reader) <-chan line {
	lines := make(chan line)
	go func() {
		for buffered := bufio.NewReader(r); ; {
			text, err := readLine(buffered, mcp.DefaultMaxLineLength)
			select {
			case lines <- line{bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))), err}:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	return lines
}

func (b *bridge) run(ctx context.Context, requests <-chan line) error {
	for b.outErr == nil && (requests != nil || b.owesAnswer()) {
		select {
		case <-ctx.Done():
			return nil
		case l := <-b.replies:
			b.fromWorker(l)
		case l := <-requests:
			switch {
			case errors.Is(l.err, io.EOF):
				requests = nil
			case l.err != nil:
				return fault.New(fault.Usage, "cannot read the client's message: %w", l.err).
					Hint("send each message as one line, and large content as a file in the project")
			case len(l.text) > 0:
				b.fromClient(ctx, l.text)
			}
		}
	}
	return b.outErr
}

// owesAnswer leaves out subscriptions, which are answered only when they end.
func (b *bridge) owesAnswer() bool {
	for _, method := range b.pending {
		if method != "subscriptions/listen" {
			return true
		}
	}
	return false
}

func (b *bridge) fromClient(ctx context.Context, text []byte) {
	// The Worker would hang up on a bad line, and take every other call with it.
	message, err := jsonrpc.DecodeMessage(text)
	if err != nil || !json.Valid(text) {
		code := jsonrpc.CodeParseError
		if json.Valid(text) {
			code = jsonrpc.CodeInvalidRequest
		}
		b.toClient(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":"each line must hold one JSON-RPC 2.0 message"}}`, code))
		return
	}
	request, _ := message.(*jsonrpc.Request)
	if request == nil || !request.IsCall() {
		b.notice(request, text)
		b.toWorker(text)
		return
	}
	if !b.toWorker(text) {
		if err := b.reconnect(ctx); err != nil {
			b.fail(request.ID, fault.From(err).Text())
			return
		}
		if !b.toWorker(text) {
			b.fail(request.ID, workerLost)
			return
		}
	}
	b.pending[request.ID] = request.Method
	if request.Method == "initialize" && b.initialized == nil {
		b.initialize = text
	}
}

// notice keeps what the bridge must know of a client's notification.
func (b *bridge) notice(n *jsonrpc.Request, text []byte) {
	switch {
	case n == nil:
	case n.Method == "notifications/initialized":
		b.initialized = text
	case n.Method == "notifications/cancelled":
		var params mcp.CancelledParams
		if json.Unmarshal(n.Params, &params) != nil {
			return
		}
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil {
			delete(b.pending, id)
		}
	}
}

func (b *bridge) fromWorker(l line) {
	if l.err != nil {
		b.hangUp()
		for id := range b.pending {
			b.fail(id, workerLost)
		}
		clear(b.pending)
		return
	}
	message, err := jsonrpc.DecodeMessage(l.text)
	if err != nil {
		return
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		if _, awaited := b.pending[response.ID]; !awaited {
			return
		}
		delete(b.pending, response.ID)
	}
	b.toClient(l.text)
}

// toWorker is false if no Worker got the whole line, so that sending it again is safe.
func (b *bridge) toWorker(text []byte) bool {
	if b.worker == nil {
		return false
	}
	if _, err := b.worker.Write(append(text, '\n')); err == nil {
		return true
	}
	b.fromWorker(line{err: net.ErrClosed})
	return false
}

func (b *bridge) toClient(text []byte) {
	if b.outErr == nil {
		_, b.outErr = b.out.Write(append(text, '\n'))
	}
}

func (b *bridge) fail(id jsonrpc.ID, why string) {
	text, err := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: why}})
	if err == nil {
		b.toClient(text)
	}
}

func (b *bridge) connect(ctx context.Context) error {
	conn, err := b.dial(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	b.worker, b.replies = conn, readLines(ctx, conn)
	b.hangUp = func() {
		cancel()
		b.worker, b.replies = nil, nil
	}
	return nil
}

func (b *bridge) reconnect(ctx context.Context) error {
	if err := b.connect(ctx); err != nil || b.initialize == nil {
		return err
	}
	if !b.toWorker(b.initialize) || !b.skipResponse(ctx) || b.initialized != nil && !b.toWorker(b.initialized) {
		b.hangUp()
		return fault.New(fault.Absent, "the restarted Worker did not answer").Hint("run `rulith status` to see why")
	}
	// The new Worker may have other Tools.
	b.toClient([]byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`))
	return nil
}

// skipResponse waits for the answer to a replayed handshake, which the client has had already.
func (b *bridge) skipResponse(ctx context.Context) bool {
	for late := time.After(startTime); ; {
		select {
		case <-ctx.Done():
			return false
		case <-late:
			return false
		case l := <-b.replies:
			if l.err != nil {
				return false
			}
			message, _ := jsonrpc.DecodeMessage(l.text)
			if response, ok := message.(*jsonrpc.Response); ok {
				return response.Error == nil
			}
		}
	}
}
