// Package audit records which Tools were called, and how each call ended.
//
// A record has no place for arguments or output, so neither can leak through
// it. Each Agent's Worker writes files of its own, which are private, rotated
// and capped in total.
package audit

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/rotation"
)

// Call is one call of a Tool.
type Call struct {
	Time       time.Time `json:"time"` // when it ended
	Agent      string    `json:"agent"`
	Tool       string    `json:"tool"`
	Project    string    `json:"project,omitempty"`
	Isolated   bool      `json:"isolated"`   // it ran a command, in the sandbox
	RanCommand bool      `json:"ranCommand"` // it ran one at all
	Outcome    string    `json:"outcome"`
	DurationMs float64   `json:"durationMs"`
}

// The outcomes of a Call.
const (
	OK        = "ok"
	Failed    = "failed"
	Refused   = "refused"
	TimedOut  = "timeout"
	Cancelled = "cancelled"
)

// An Agent's current file and its predecessors, NAME.1 to NAME.3, hold 4 MiB at most.
const (
	generations = 4
	maxFileSize = 1 << 20

	prefix, suffix = "audit-", ".jsonl"
	version        = 1
)

// record is one line. Each carries the version, so a file has no header to lose.
type record struct {
	Version int `json:"version"`
	Call
}

// Log is one Agent's audit log. It is safe for concurrent use.
type Log struct {
	path, agent string
	secrets     *redact.Secrets
	mu          sync.Mutex
}

// Open continues or begins an Agent's log, unless a newer Rulith wrote it. Secrets may be nil.
func Open(l folders.Layout, agent string, secrets *redact.Secrets) (*Log, error) {
	log := &Log{path: filepath.Join(l.Logs(), prefix+agent+suffix), agent: agent, secrets: secrets}
	if _, err := readFile(log.path); err != nil {
		return nil, err
	}
	return log, nil
}

// Add records a call of the log's Agent.
func (log *Log) Add(c Call) error {
	c.Agent, c.Tool, c.Project = log.agent, log.secrets.Clear(c.Tool), log.secrets.Clear(c.Project)
	line, err := json.Marshal(record{version, c})
	if err == nil {
		log.mu.Lock()
		defer log.mu.Unlock()
		err = log.append(append(line, '\n'))
	}
	if err != nil {
		return fault.New(fault.Failed, "cannot write the audit log: %w", err).Hint("make room on the disk that holds %s", log.path)
	}
	return nil
}

// append opens the file for each line, so the log comes back by itself after someone deletes it.
func (log *Log) append(line []byte) (err error) {
	if info, statErr := os.Lstat(log.path); statErr != nil {
		err = os.MkdirAll(filepath.Dir(log.path), 0o700)
	} else if info.Size()+int64(len(line)) >= maxFileSize {
		err = rotation.Rotate(log.path, generations)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(log.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && rotation.EndsTorn(file, info.Size()) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}
