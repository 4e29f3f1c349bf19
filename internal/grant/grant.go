// Package grant keeps, in the ledger, which folders each Agent's commands may
// write. A grant is written down with the folder's identity and its earlier
// setting before anything about the folder changes. However many Agents share
// a folder, it is restored once: when the last lets go, to what the first found.
//
// Which folders may be granted is not decided here, but in runtime/project.
package grant

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

	identity, earlier string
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

// setting is what a system needs changed on a folder before commands can write it.
type setting interface {
	read(dir string) (string, error)
	apply(dir string) error
	// restore must accept a folder to which nothing was applied.
	restore(dir, earlier string) error
}

// book is the grants of one ledger.
type book struct {
	ledger  ledger.Ledger
	setting setting
}

func bookOf(l folders.Layout) book { return book{ledger.Ledger{Path: l.Ledger()}, systemSetting{}} }

// List is every Agent's grants, oldest first.
func List(l folders.Layout) ([]Grant, error) { return bookOf(l).list() }

// Give grants dir, a real path, and says whether that is new. allowed has the
// last word, at a moment when nobody else can change the ledger.
func Give(ctx context.Context, l folders.Layout, agent, dir string, allowed func() error) (added bool, err error) {
	return bookOf(l).give(ctx, agent, dir, allowed)
}

// Take ends the grants that pick selects, and returns those that are gone.
func Take(ctx context.Context, l folders.Layout, pick func(Grant) bool) ([]Grant, error) {
	return bookOf(l).take(ctx, pick)
}

func grantOf(e ledger.Entry) Grant {
	return Grant{Agent: e.Agent, Path: e.Path, identity: e.Value, earlier: e.Earlier}
}

func (b book) list() ([]Grant, error) {
	entries, err := b.ledger.Entries()
	var grants []Grant
	for _, e := range entries {
		if e.Kind == Kind {
			grants = append(grants, grantOf(e))
		}
	}
	return grants, err
}

func (b book) give(ctx context.Context, agent, dir string, allowed func() error) (bool, error) {
	same := func(g Grant) bool { return g.Agent == agent && g.Path == dir }
	if _, err := b.take(ctx, func(g Grant) bool { return same(g) && g.State() == Replaced }); err != nil {
		return false, err
	}
	added, err := b.ledger.Make(ctx, func(entries []ledger.Entry) (e ledger.Entry, err error) {
		if err := allowed(); err != nil {
			return e, err
		}
		e = ledger.Entry{Kind: Kind, Path: dir, Agent: agent}
		if e.Value, err = identify(dir); err != nil {
			return e, err
		}
		for _, first := range entries {
			if first.Kind == Kind && first.Value == e.Value {
				e.Earlier = first.Earlier
				return e, nil
			}
		}
		e.Earlier, err = b.setting.read(dir)
		return e, err
	}, func() error { return b.setting.apply(dir) })
	if err != nil && added {
		_, undoErr := b.take(context.WithoutCancel(ctx), same)
		return false, errors.Join(err, undoErr)
	}
	return added, err
}

func (b book) take(ctx context.Context, pick func(Grant) bool) (taken []Grant, err error) {
	// Without its folder there is no ledger, and no place for its lock.
	if _, err := os.Stat(filepath.Dir(b.ledger.Path)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	_, err = b.ledger.Undo(ctx, func(e ledger.Entry) bool { return e.Kind == Kind && pick(grantOf(e)) },
		ledger.Undoers{Kind: func(_ context.Context, e ledger.Entry) error {
			err := b.restore(grantOf(e))
			if err == nil {
				taken = append(taken, grantOf(e))
			}
			return err
		}})
	slices.Reverse(taken)
	return taken, err
}

// restore leaves alone whatever has taken the folder's place, and a folder that is still granted.
func (b book) restore(g Grant) error {
	if g.State() != Intact {
		return nil
	}
	all, err := b.list()
	if err != nil || slices.ContainsFunc(all, func(other Grant) bool {
		return other != g && other.identity == g.identity && other.State() == Intact
	}) {
		return err
	}
	return b.setting.restore(g.Path, g.earlier)
}
