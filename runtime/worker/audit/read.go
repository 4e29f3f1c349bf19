package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/rotation"
)

// Recent is the last n calls of all Agents, oldest first.
func Recent(l folders.Layout, n int) ([]Call, error) {
	entries, err := os.ReadDir(l.Logs())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Failed, "cannot read the audit log: %w", err)
	}
	var logs []string
	for _, entry := range entries {
		// Just after a rotation, a log has only its predecessors.
		name := strings.TrimSuffix(entry.Name(), ".1")
		if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) && !slices.Contains(logs, name) {
			logs = append(logs, name)
		}
	}
	var calls []Call
	for _, name := range logs {
		own, err := tail(filepath.Join(l.Logs(), name), n)
		if err != nil {
			return nil, err
		}
		calls = append(calls, own...)
	}
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Time.Compare(b.Time) })
	return calls[max(len(calls)-max(n, 0), 0):], nil
}

// tail is at least the last n calls of one log, if it has so many.
func tail(path string, n int) (calls []Call, err error) {
	for age := 0; age < generations && len(calls) < n; age++ {
		earlier, err := readFile(rotation.Name(path, age))
		if err != nil {
			return nil, err
		}
		// A rotation under way shows the same file twice.
		if len(calls) > 0 && len(earlier) > 0 && earlier[0].Time.Equal(calls[0].Time) {
			continue
		}
		calls = append(earlier, calls...)
	}
	return calls, nil
}

func readFile(path string) ([]Call, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fault.New(fault.Failed, "the audit log %s is not a regular file", path).Hint("move it away")
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Failed, "cannot read the audit log: %w", err).Hint("move it away")
	}
	return parse(path, text)
}

// parse passes over lines that are no records, such as one that a crash tore.
func parse(path string, text []byte) (calls []Call, err error) {
	for line := range bytes.Lines(text) {
		var r struct {
			record
			RanCommand *bool `json:"ranCommand"`
		}
		err := json.Unmarshal(line, &r)
		if r.Version > version {
			return nil, fault.New(fault.Failed, "the audit log %s has version %d, from a newer Rulith", path, r.Version).
				Hint("upgrade Rulith, or move the file away")
		}
		if err != nil || r.Version != version {
			continue
		}
		if r.RanCommand != nil {
			r.Call.RanCommand = *r.RanCommand
		} else {
			r.Call.RanCommand = mayHaveRunCommand(r.Call)
		}
		calls = append(calls, r.Call)
	}
	return calls, nil
}

// mayHaveRunCommand is for records from before they said so. The list is of the
// Tools that there were then, and never grows.
func mayHaveRunCommand(c Call) bool {
	inWorker := slices.Contains([]string{"read_file", "write_file", "list_files", "web_fetch"}, c.Tool)
	return c.Isolated || !inWorker && c.Outcome != Refused
}
