package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
)

// ErrNoHost means that this process was not started by a supervisor.
var ErrNoHost = errors.New("not started by a supervisor: " + channelVariable + " is not set")

// Host is the supervisor, as a built-in role sees it. It is safe for concurrent use.
type Host struct {
	conn io.ReadWriter
	stop chan struct{}
}

// Connect takes over the channel that this process was started with. Processes
// that it starts later inherit neither the channel nor its variable.
func Connect() (*Host, error) {
	value := os.Getenv(channelVariable)
	if value == "" {
		return nil, ErrNoHost
	}
	fd, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return nil, fmt.Errorf("%s is %q, which is not a descriptor", channelVariable, value)
	}
	conn, err := openChannel(uintptr(fd))
	if err != nil {
		return nil, fmt.Errorf("cannot open the channel in %s: %w", channelVariable, err)
	}
	_ = os.Unsetenv(channelVariable)
	h := &Host{conn: conn, stop: make(chan struct{})}
	go h.receive()
	return h, nil
}

func (h *Host) receive() {
	stop := sync.OnceFunc(func() { close(h.stop) })
	defer stop()
	for m := range messages(h.conn) {
		if m.Protocol == controlProtocol && m.Operation == "stop" {
			stop()
		}
	}
}

// Send reports an event. Its Raw field is not sent.
func (h *Host) Send(e Event) error {
	event, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return json.NewEncoder(h.conn).Encode(message{Protocol: eventProtocol, Event: event})
}

// Stop is closed when the host asks this process to stop, or has gone.
func (h *Host) Stop() <-chan struct{} { return h.stop }

// Ready reports a role's ready event, and promises to obey the message to stop.
// The context that it returns ends with ctx, or when Stop is closed.
func (h *Host) Ready(ctx context.Context, eventType string) (context.Context, error) {
	if err := h.Send(Event{Type: eventType, ManagedStop: true}); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		select {
		case <-h.stop:
		case <-ctx.Done():
		}
	}()
	return ctx, nil
}
