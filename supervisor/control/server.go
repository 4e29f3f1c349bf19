package control

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

// Handler answers a request by calling send, once or, for a subscription,
// until ctx ends because the client has gone. Its error is the last reply.
type Handler func(ctx context.Context, request Request, send func(Reply) error) error

// Serve answers requests until the listener is closed, and returns once every
// handler has. Closing ends subscriptions; a reply under way is still sent.
func Serve(listener net.Listener, handlers map[Operation]Handler) {
	var open sync.WaitGroup
	defer open.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			// Out of descriptors, most likely, and that passes.
			time.Sleep(100 * time.Millisecond)
		default:
			open.Go(func() { answer(ctx, conn, handlers) })
		}
	}
}

func answer(ctx context.Context, conn net.Conn, handlers map[Operation]Handler) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	send := func(reply Reply) error {
		reply.Protocol = protocol
		_ = conn.SetWriteDeadline(time.Now().Add(patience))
		return json.NewEncoder(conn).Encode(reply)
	}

	_ = conn.SetReadDeadline(time.Now().Add(patience))
	context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	request, err := readRequest(conn)
	handler, known := handlers[request.Operation]
	switch {
	case err != nil:
	case !known:
		err = fault.New(fault.Failed, "the running supervisor does not know the operation %.40q", request.Operation).
			Hint("run `rulith service restart`")
	default:
		_ = conn.SetReadDeadline(time.Time{})
		go func() {
			// A client has nothing more to say, so this returns when it leaves.
			_, _ = conn.Read(make([]byte, 1))
			cancel()
		}()
		err = handler(ctx, request, send)
	}
	if err != nil {
		_ = send(Reply{Error: fault.From(err)})
	}
}
