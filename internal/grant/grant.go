// Package grant keeps, in the ledger, which folders each Agent's commands may
// write. A grant is written down with the folder's identity. On Windows it
// also changes labels, each written down with its earlier value first. However
// many Agents share a folder, it is restored once: when the last lets go, to
// what the first found.
//
// Which folders may be granted is not decided here, but in runtime/project.
package grant

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
)

// Kind marks a grant in the ledger.
const Kind ledger.Kind = "project"

// Grant lets one Agent's commands write one folder.
type Grant struct {
	Agent string
	Path  string // real when it was granted
	// Left is set by Take, to the labelled places that it could not find again.
	Left []string

	identity string
	marks    []mark // the folder's own is the first; none but on Windows
}

// State says what has become of a granted folder.
type State string

// Only an intact folder is given to commands.
const (
	Intact      State = "open"
	Missing     State = "missing"     // moved or deleted
	Replaced    State = "replaced"    // something else has its name now
	Unreachable State = "unreachable" // it cannot be looked at
)

// State looks at the folder.
func (g Grant) State() State {
	info, err := os.Lstat(g.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return Missing
	case err != nil:
		return Unreachable
	case !info.IsDir(), folders.Real(g.Path) != g.Path:
		return Replaced
	}
	switch now, err := identify(g.Path); {
	case err != nil:
		return Unreachable
	case now != g.identity:
		return Replaced
	}
	return Intact
}

// Git is what a project's repository needs beside the folder's own label.
type Git struct {
	Guarded  []string // hooks and config files, which commands may not write
	Writable []string // outside the project: what a linked worktree commits to
}

// List is every Agent's grants, oldest first.
func List(l folders.Layout) ([]Grant, error) { return bookOf(l).list() }

// Give grants dir, a real path, and says whether that is new. allowed has the
// last word, at a moment when nobody else can change the ledger.
func Give(ctx context.Context, l folders.Layout, agent, dir string, allowed func() (Git, error)) (added bool, err error) {
	return bookOf(l).give(ctx, agent, dir, allowed)
}

// Take ends the grants that pick selects, and returns those that are gone. One
// whose labels cannot be restored stays for another try, and is given to no command.
func Take(ctx context.Context, l folders.Layout, pick func(Grant) bool) ([]Grant, error) {
	// Without its folder there is no ledger, and no place for its lock.
	if _, err := os.Stat(filepath.Dir(l.Ledger())); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return bookOf(l).take(ctx, pick)
}

// CheckLabel is an error unless the folder has the label that it was granted with.
func (g Grant) CheckLabel() error { return checkLabel(systemDisk(), g) }

// Guard labels what a repository has gained since dir was granted. If that is
// nothing, it only reads.
func Guard(ctx context.Context, l folders.Layout, agent, dir string, git Git) error {
	return bookOf(l).guard(ctx, agent, dir, git)
}
