// Package child is the protocol between the supervisor and a role, both ends.
//
// The channel is Node's IPC, so a Node role uses process.send and a built-in
// one looks the same to its host. Whatever a child sends, the host keeps
// bounded memory and sees only well-formed events.
package child

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"iter"
)

// The types of event that the protocol gives a meaning.
const (
	AgentReady   = "start"
	WorkerReady  = "up"
	Availability = "availability"
)

// The states of an Availability event.
const (
	Online     = "online"
	Offline    = "offline"
	NeedsSetup = "needs setup"
)

const (
	eventProtocol   = "rulith-local-event"
	controlProtocol = "rulith-local-control"
	stopMessage     = `{"protocol":"` + controlProtocol + `","operation":"stop"}` + "\n"

	channelVariable = "NODE_CHANNEL_FD"
	maxMessage      = 1 << 20
)

// Event is news from a child. Its text is the child's own: clear it of secrets
// and make it printable before showing it.
type Event struct {
	Type        string          `json:"type"`
	State       string          `json:"state,omitempty"`
	ManagedStop bool            `json:"managedStop,omitempty"`
	Reason      string          `json:"reason,omitempty"`
	Raw         json.RawMessage `json:"-"` // the event as it was received
}

type message struct {
	Protocol  string          `json:"protocol"`
	Operation string          `json:"operation,omitempty"`
	Event     json.RawMessage `json:"event,omitempty"`
}

func (m message) event() (Event, bool) {
	e := Event{Raw: m.Event}
	err := json.Unmarshal(m.Event, &e)
	// A field of an unexpected type is left blank, and does not cost the event.
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return e, m.Protocol == eventProtocol && (err == nil || mistyped) && e.Type != ""
}

// messages yields each line that is a JSON object, until r ends or fails.
func messages(r io.Reader) iter.Seq[message] {
	return func(yield func(message) bool) {
		lines := bufio.NewReader(r)
		var line []byte
		for {
			part, err := lines.ReadSlice('\n')
			if len(line) <= maxMessage {
				line = append(line, part...)
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			var m message
			if len(line) <= maxMessage && json.Unmarshal(line, &m) == nil && !yield(m) || err != nil {
				return
			}
			line = nil
		}
	}
}
