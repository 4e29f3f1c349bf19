// Package ledger is the list of what Rulith has changed on a machine, each
// with its earlier value. A change is written down before it is made, and
// struck out only after it is undone, so a kill at any moment loses nothing.
// In return, every undo must accept a change that was never made.
//
// The ledger knows no kinds of its own: whoever undoes entries says how.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/filelock"
	"github.com/rulith-dev/rulith/internal/textfile"
)

const (
	formatName = "rulith-ledger/"
	format     = formatName + "1"
	maxBytes   = 16 << 20
	patience   = time.Minute
)

var (
	// ErrDamaged marks a ledger file that is not a ledger.
	ErrDamaged = errors.New("is damaged")
	// ErrKeep is an undo's answer when the entry's time has not come yet.
	ErrKeep = errors.New("keep this entry")
)

// Kind says what sort of change an entry stands for.
type Kind string

// Entry is one change. Kind, Path and Agent identify it.
type Entry struct {
	Kind    Kind   `json:"kind"`
	Path    string `json:"path"`              // what was changed
	Agent   string `json:"agent,omitempty"`   // on whose behalf; none for the install itself
	Earlier string `json:"earlier,omitempty"` // the value to restore
	Value   string `json:"value,omitempty"`   // whatever else the undo must know
}

// Is says whether both entries are about the same change.
func (e Entry) Is(other Entry) bool {
	return e.Kind == other.Kind && e.Path == other.Path && e.Agent == other.Agent
}

// Undoers says how to undo each kind.
type Undoers map[Kind]func(context.Context, Entry) error

// Ledger is the file at Path, whose folder must exist before it is written.
type Ledger struct{ Path string }

type document struct {
	Format  string  `json:"format"`
	Entries []Entry `json:"entries"`
}

// Entries lists the changes, oldest first. A missing ledger has none.
func (l Ledger) Entries() ([]Entry, error) {
	data, err := textfile.Read(l.Path, maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	if err != nil {
		return nil, l.damaged(err)
	}
	return l.parse(data)
}

func (l Ledger) parse(data []byte) ([]Entry, error) {
	var doc document
	// A newer format may not fit the document, yet still gives its name.
	err := json.Unmarshal(data, &doc)
	switch {
	case doc.Format != format && strings.HasPrefix(doc.Format, formatName):
		return nil, fault.New(fault.Failed, "the ledger %s has format %q, and this rulith reads %q", l.Path, doc.Format, format).
			Hint("use the newer rulith that wrote it")
	case err != nil:
		return nil, l.damaged(err)
	case doc.Format != format:
		return nil, l.damaged(errors.New("it names no ledger format"))
	case slices.ContainsFunc(doc.Entries, func(e Entry) bool { return e.Kind == "" || e.Path == "" }):
		return nil, l.damaged(errors.New("an entry lacks its kind or path"))
	}
	return doc.Entries, nil
}

func (l Ledger) damaged(cause error) error {
	return fault.New(fault.Failed, "the ledger %s %w: %w", l.Path, ErrDamaged, cause).
		Hint("run `rulith install` to start a new one")
}

// Add writes down changes that are about to be made, and returns those that
// are new. A change that is already there keeps its first earlier value.
func (l Ledger) Add(ctx context.Context, changes ...Entry) (added []Entry, err error) {
	err = l.locked(ctx, func(entries []Entry) error {
		for _, change := range changes {
			if !slices.ContainsFunc(entries, change.Is) {
				entries, added = append(entries, change), append(added, change)
			}
		}
		if len(added) == 0 {
			return nil
		}
		return l.save(entries)
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// Edit is for changes that take several steps, with no other writer in between.
// change sees the entries so far, and must save before each step what its undo needs.
func (l Ledger) Edit(ctx context.Context, change func(entries []Entry, save func([]Entry) error) error) error {
	return l.locked(ctx, func(entries []Entry) error { return change(entries, l.save) })
}

// Undo undoes the entries that pick selects, newest first, and strikes each
// out as it goes. One that fails stays, and stops no other. One of a kind that
// has no undoer stays too, and is returned.
func (l Ledger) Undo(ctx context.Context, pick func(Entry) bool, undoers Undoers) (unknown []Entry, err error) {
	err = l.locked(ctx, func(entries []Entry) error {
		var failures []error
		var saveErr error
		for i := len(entries) - 1; i >= 0; i-- {
			entry := entries[i]
			if !pick(entry) {
				continue
			}
			undo, known := undoers[entry.Kind]
			if !known {
				unknown = append(unknown, entry)
				continue
			}
			switch err := undo(ctx, entry); {
			case err == nil:
				entries = slices.Delete(entries, i, i+1)
				// On a full disk a later undo may make the room that this save lacks.
				saveErr = l.save(entries)
			case !errors.Is(err, ErrKeep):
				failures = append(failures, fmt.Errorf("undo %s %s: %w", entry.Kind, entry.Path, err))
			}
		}
		return errors.Join(append(failures, saveErr)...)
	})
	return unknown, err
}

// SetAside moves a damaged ledger out of the way, and says where to.
func (l Ledger) SetAside() (string, error) {
	return l.aside(), os.Rename(l.Path, l.aside())
}

// Files is every file that the ledger may have made.
func (l Ledger) Files() []string { return []string{l.aside(), l.Path, l.lock()} }

func (l Ledger) aside() string { return l.Path + ".damaged" }

func (l Ledger) lock() string { return l.Path + ".lock" }

func (l Ledger) locked(ctx context.Context, change func([]Entry) error) error {
	wait, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock, err := filelock.Wait(wait, l.lock())
	if errors.Is(err, filelock.ErrHeld) {
		return fault.New(fault.Failed, "another rulith command is changing %s", l.Path).Hint("try again when it has finished")
	}
	if err != nil {
		return err
	}
	defer lock.Discard()
	atomicfile.Sweep(l.Path)
	entries, err := l.Entries()
	if err != nil {
		return err
	}
	return change(entries)
}

func (l Ledger) save(entries []Entry) error {
	if len(entries) == 0 {
		if err := os.Remove(l.Path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := json.MarshalIndent(document{format, entries}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(l.Path, append(data, '\n'), 0o600)
}
