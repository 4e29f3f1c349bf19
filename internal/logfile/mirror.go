package logfile

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	maxBacklog = 4 << 20
	// mirrorGrace is how long Close waits for a console that takes nothing.
	mirrorGrace = 2 * time.Second
)

// mirror copies lines to a writer that may stall, such as a paused terminal.
type mirror struct {
	wake, done chan struct{}

	mu      sync.Mutex
	backlog []byte
	dropped int
}

func newMirror(w io.Writer) *mirror {
	m := &mirror{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(m.done)
		for range m.wake {
			if lines := m.take(); len(lines) > 0 {
				_, _ = w.Write(lines) // the file is the record
			}
		}
	}()
	return m
}

func (m *mirror) add(lines []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.dropped > 0 || len(m.backlog) > maxBacklog {
		m.dropped += bytes.Count(lines, []byte{'\n'})
	} else {
		m.backlog = append(m.backlog, lines...)
	}
	nudge(m.wake)
}

func (m *mirror) take() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	lines := m.backlog
	if m.dropped > 0 {
		lines = fmt.Appendf(lines, "[%d lines are only in the log file: this output was too slow]\n", m.dropped)
	}
	m.backlog, m.dropped = nil, 0
	return lines
}

func (m *mirror) close() {
	close(m.wake)
	select {
	case <-m.done:
	case <-time.After(mirrorGrace):
	}
}

func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
