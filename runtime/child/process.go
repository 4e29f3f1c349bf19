package child

import (
	"io"
	"net"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/rulith-dev/rulith/internal/proctree"
)

// sendTimeout bounds a write to a child that does not read its channel.
const sendTimeout = 2 * time.Second

// Process is a running role, as its host sees it.
type Process struct {
	*proctree.Tree
	conn   net.Conn
	events chan Event
}

// Start runs a role with a channel to this process.
func Start(s proctree.Spec) (*Process, error) {
	conn, fd, closeTheirs, err := attachChannel(&s)
	if err != nil {
		return nil, err
	}
	defer closeTheirs()
	s.Env = append(slices.Clip(s.Env),
		channelVariable+"="+strconv.Itoa(fd),
		"NODE_CHANNEL_SERIALIZATION_MODE=json",
		"RULITH_LOCAL_EVENTS=ipc")
	tree, err := proctree.Start(s)
	if err != nil {
		conn.Close()
		return nil, err
	}
	p := &Process{Tree: tree, conn: conn, events: make(chan Event, 64)}
	go p.receive()
	return p, nil
}

func (p *Process) receive() {
	defer close(p.events)
	defer p.conn.Close()
	for m := range messages(p.conn) {
		if event, ok := m.event(); ok {
			p.events <- event
		}
	}
}

// Events delivers every event in order, and is closed with the channel, after
// the last one. Read it to its end: a child's last words can arrive after Wait.
func (p *Process) Events() <-chan Event { return p.events }

// AskToStop asks the child to drain and exit: by message if its ready event
// offered ManagedStop and it still has its channel, and otherwise by SIGTERM,
// which on Windows ends it at once.
func (p *Process) AskToStop(managed bool) error {
	if managed {
		_ = p.conn.SetWriteDeadline(time.Now().Add(sendTimeout))
		if _, err := io.WriteString(p.conn, stopMessage); err == nil {
			return nil
		}
	}
	return p.Signal(syscall.SIGTERM)
}
