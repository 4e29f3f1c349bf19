// Package logfile is the one log that the supervisor and all its roles share.
//
// The log is private, rotated and capped in total. Each line is cleared of
// known secrets and made printable before it is stored. Logging never waits for
// the disk or the console: what cannot be kept is dropped, and the log says how
// much. An idle log does no work.
package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/redact"
)

const (
	// maxLine is where a line is cut.
	maxLine = 8 << 10
	// ownSource is the source of what the log says about itself.
	ownSource = "log"
)

// Log is an open log, which one process writes. It is safe for concurrent use.
type Log struct {
	files      files
	secrets    *redact.Secrets
	wake, done chan struct{}

	mu      sync.Mutex
	queue   []Entry
	rations map[string]*ration
	mirrors []*mirror
	closed  bool

	// Only the writing goroutine uses these.
	lost      int
	lostCause error
}

// Open continues or begins the log dir/name. A full disk is no error, since the
// roles must run all the same. Secrets may be nil, and may grow later.
func Open(dir, name string, secrets *redact.Secrets) (*Log, error) {
	f := files{path: filepath.Join(dir, name), maxSize: maxFileSize}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = errors.Join(os.Chmod(dir, 0o700), f.check())
	}
	if err != nil && !diskspace.IsFull(err) {
		return nil, fmt.Errorf("cannot open the log: %w", err)
	}
	l := &Log{
		files: f, secrets: secrets, rations: map[string]*ration{},
		wake: make(chan struct{}, 1), done: make(chan struct{}),
	}
	go l.run()
	return l, nil
}

// Line logs text, as one entry for each of its lines. It never blocks.
func (l *Log) Line(source, text string) {
	for line := range strings.Lines(text) {
		l.add(source, line)
	}
}

// Copy logs the lines of r until it ends or fails.
func (l *Log) Copy(source string, r io.Reader) {
	lines := bufio.NewReaderSize(r, maxLine)
	var line []byte
	for {
		part, err := lines.ReadSlice('\n')
		// Keep enough beyond the cut to recognise a secret that lies across it.
		if len(line) <= maxLine || len(line) <= maxLine+l.secrets.Longest() {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) > 0 {
			l.add(source, string(line))
		}
		if err != nil {
			return
		}
		line = line[:0]
	}
}

func (l *Log) add(source, line string) {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	text := l.secrets.Cut(line, maxLine)
	if len(line) > maxLine {
		text += " [line cut]"
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	r := l.rations[source]
	if r == nil {
		r = &ration{}
		l.rations[source] = r
	}
	e, wasHolding := Entry{Time: time.Now(), Source: source, Text: text}, len(r.held) > 0
	if r.admit(e) {
		l.queue = append(l.queue, e)
	}
	if !wasHolding {
		nudge(l.wake)
	}
}

// Mirror also sends each later entry to w, for as long as w keeps up.
func (l *Log) Mirror(w io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.mirrors = append(l.mirrors, newMirror(w))
	}
}

// Close writes what is waiting. Later lines are ignored.
func (l *Log) Close() {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	nudge(l.wake)
	<-l.done
}

// run writes the log. Rations are earned back here and nowhere else, so while
// the disk hangs the queue stops growing.
func (l *Log) run() {
	defer close(l.done)
	var holdOver <-chan time.Time
	for last := time.Now(); ; {
		release := false
		select {
		case <-l.wake:
		case <-holdOver:
			release, holdOver = true, nil
		}

		l.mu.Lock()
		now := time.Now()
		entries, mirrors, closed := l.queue, slices.Clone(l.mirrors), l.closed
		for source, r := range l.rations {
			r.earn(now.Sub(last))
			if release || closed {
				entries = append(entries, r.release()...)
			} else if len(r.held) > 0 && holdOver == nil {
				holdOver = time.After(holdPeriod)
			}
			// A full ration is as good as none, and its Agent may be gone.
			if r.spent == 0 && len(r.held) == 0 {
				delete(l.rations, source)
			}
		}
		l.queue, last = nil, now
		l.mu.Unlock()

		l.write(entries, mirrors)
		if closed {
			for _, m := range mirrors {
				m.close()
			}
			return
		}
	}
}

func (l *Log) write(entries []Entry, mirrors []*mirror) {
	var lines []byte
	for _, e := range entries {
		lines = append(append(lines, e.String()...), '\n')
	}
	for _, m := range mirrors {
		m.add(lines)
	}
	if l.lost > 0 {
		notice := Entry{time.Now(), ownSource, fmt.Sprintf("[%d lines lost: %v]", l.lost, l.lostCause)}
		if _, err := l.files.write([]byte(notice.String() + "\n")); err == nil {
			l.lost = 0
		}
	}
	if unwritten, err := l.files.write(lines); err != nil {
		l.lost += bytes.Count(unwritten, []byte{'\n'})
		l.lostCause = err
	}
}
