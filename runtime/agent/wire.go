package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
)

// A connection carries one Task as a line of JSON, and then Events the other way.
const (
	protocol  = "rulith-task/1"
	textLimit = 1 << 20
	lineLimit = 8 * textLimit // JSON can spell a byte in six
	taskTime  = 10 * time.Second
)

// DefaultMaxSteps is enough for most tasks, and bounds the bill of one that goes in circles.
const DefaultMaxSteps = 25

// Task is what a caller asks for.
type Task struct {
	Text   string `json:"text"`
	Folder string `json:"folder"` // the caller's, from which the Worker chooses a project
	// MaxSteps limits the model's turns. A step is one turn and the calls that it makes.
	MaxSteps int `json:"maxSteps"`
}

type request struct {
	Protocol string `json:"protocol"`
	Task
}

// Kind is what an Event tells of. The values are a public contract.
type Kind string

// The kinds of Event. The last of a task is Done or Error.
const (
	Said     Kind = "text"
	Call     Kind = "call"
	Progress Kind = "progress"
	Result   Kind = "result"
	Retry    Kind = "retry"
	Done     Kind = "done"
	Error    Kind = "error"
)

// Event is news of a task. Its text is the model's or a Tool's: make it printable before showing it.
type Event struct {
	Type      Kind         `json:"type"`
	Step      int          `json:"step"`
	Tool      string       `json:"tool,omitempty"`
	Arguments string       `json:"arguments,omitempty"` // as the model wrote them, which may not be JSON
	Text      string       `json:"text,omitempty"`
	Failed    bool         `json:"failed,omitempty"`
	WaitMs    int64        `json:"waitMs,omitempty"`
	Error     *fault.Error `json:"error,omitempty"`
}

// Check refuses a task that no Agent would take.
func (t Task) Check() error {
	switch {
	case strings.TrimSpace(t.Text) == "":
		return fault.New(fault.Usage, "the task is empty").Hint("say what to do, as in `rulith task \"run the tests\"`")
	case len(t.Text) > textLimit:
		return fault.New(fault.Usage, "the task is longer than %d MiB", textLimit>>20).Hint("put the text in a file of the project, and name that")
	case t.MaxSteps < 1:
		return fault.New(fault.Usage, "the step limit must be 1 or more").Hint("give one such as `--max-steps %d`", DefaultMaxSteps)
	}
	return nil
}

// Submit has the Agent carry out a task, and shows each event but a final Error, which it
// returns. Ending ctx cancels the task. If no Agent listens, the error matches localsock.ErrNobody.
func Submit(ctx context.Context, l folders.Layout, agent string, task Task, show func(Event)) error {
	conn, err := localsock.Dial(ctx, l.AgentSocket(agent))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fault.New(fault.Absent, "the Agent %s does not answer", agent).Hint("run `rulith service restart`")
	} else if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	err = json.NewEncoder(conn).Encode(request{protocol, task})
	for events := json.NewDecoder(conn); err == nil; {
		var event Event
		if err = events.Decode(&event); err != nil {
			break
		}
		if event.Error != nil {
			return event.Error
		}
		if show(event); event.Type == Done {
			return nil
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.New(fault.Failed, "the Agent went away before the task was done: %w", err).Hint("`rulith logs` may say why")
}

func readTask(conn net.Conn) (Task, error) {
	late := time.AfterFunc(taskTime, func() { _ = conn.Close() })
	defer late.Stop()
	line, err := bufio.NewReader(io.LimitReader(conn, lineLimit)).ReadBytes('\n')
	if err != nil {
		return Task{}, fault.New(fault.Usage, "no whole task arrived: %w", err)
	}
	return parseTask(line)
}

func parseTask(line []byte) (Task, error) {
	var r request
	if json.Unmarshal(line, &r) != nil || r.Protocol != protocol {
		return Task{}, fault.New(fault.Usage, "the Agent speaks %s, and this command does not", protocol).
			Hint("run `rulith install`, so that both are of one version")
	}
	return r.Task, r.Check()
}

// sender is the one way out for a task's events, and takes the key out of each.
type sender struct {
	conn  net.Conn
	clear func(string) string
	mu    sync.Mutex
}

func (s *sender) send(e Event) {
	e.Tool, e.Arguments, e.Text = s.clear(e.Tool), s.clear(e.Arguments), s.clear(e.Text)
	if f := e.Error; f != nil {
		e.Error = &fault.Error{Code: f.Code, Summary: s.clear(f.Summary), Details: s.clearAll(f.Details), Hints: s.clearAll(f.Hints)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = json.NewEncoder(s.conn).Encode(e) // a caller that has gone cancels the task
}

func (s *sender) clearAll(lines []string) (cleared []string) {
	for _, line := range lines {
		cleared = append(cleared, s.clear(line))
	}
	return cleared
}
