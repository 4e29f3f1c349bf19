package installer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/filelock"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/removal"
)

const (
	lockName = "install.lock"
	// Long enough for another install to drain a busy Worker and start again.
	lockPatience = 5 * time.Minute

	private fs.FileMode = 0o700
	public  fs.FileMode = 0o755
)

// change is one thing that a step does to the machine.
type change struct {
	what    string         // in the imperative; "" for mere bookkeeping
	entries []ledger.Entry // written down first, and undone on failure
	do      func() error
	undo    func() error // for what no entry covers
}

// transaction makes changes under the install lock, and can take them all back.
type transaction struct {
	ledger  ledger.Ledger
	dryRun  bool
	outcome Outcome
	lock    *filelock.Lock
	made    []string    // the ledger's folder and its parents, as far as begin made them
	planned []string    // folders that a dry run would have made by now
	kept    []io.Closer // earlier contents, for undoing
	undos   []func(context.Context) error
}

func ledgerOf(l folders.Layout, asRoot bool) ledger.Ledger {
	if asRoot {
		return ledger.Ledger{Path: l.SystemLedger()}
	}
	return ledger.Ledger{Path: l.Ledger()}
}

// begin makes the ledger's folder, the one change that cannot be written down first, and takes the lock.
func begin(ctx context.Context, l folders.Layout, asRoot, dryRun bool, terminal Terminal) (*transaction, error) {
	t := &transaction{ledger: ledgerOf(l, asRoot), dryRun: dryRun, outcome: Outcome{DryRun: dryRun, Changes: []string{}}}
	dir, mode := filepath.Dir(t.ledger.Path), private
	if asRoot {
		mode = public
	}
	// Folders that were there before the first install stay after the last uninstall.
	var found []ledger.Entry
	if !slices.ContainsFunc([]string{t.ledger.Path, l.Record(), filepath.Join(dir, lockName)}, ondisk.Exists) {
		if asRoot || !ondisk.Exists(l.Settings(folders.DefaultAgent)) {
			found = foundEntries(dir)
		}
		if !asRoot {
			found = append(found, foundEntries(l.Data)...)
		}
	}
	if dryRun {
		return t, t.makeFolder(ctx, dir, mode)
	}
	for t.lock == nil {
		missing := missingFolders(dir)
		t.made = append(t.made, missing...)
		err := makeFolders(missing, mode)
		if err == nil && !asRoot && !hasModes {
			// No mode has closed the folder, and nothing may be written into it before that.
			err = t.protectCredentials(l)
		}
		if err == nil {
			t.lock, err = takeLock(ctx, dir, terminal)
			if errors.Is(err, fs.ErrNotExist) && !ondisk.Exists(dir) {
				continue // the command that we waited for took the folder with it
			}
		}
		if err != nil {
			removeEmpty(t.made)
			return nil, err
		}
	}
	for _, folder := range t.made {
		t.outcome.note("create " + folder)
	}
	err := t.run(ctx, t.mendLedger, func(ctx context.Context) error {
		return t.apply(ctx, change{entries: append(found, folderEntries(t.made)...)})
	})
	if err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

func takeLock(ctx context.Context, dir string, terminal Terminal) (*filelock.Lock, error) {
	path := filepath.Join(dir, lockName)
	lock, err := filelock.Try(path)
	if errors.Is(err, filelock.ErrHeld) {
		terminal.note("Waiting for another rulith install or uninstall to finish.")
		ctx, cancel := context.WithTimeout(ctx, lockPatience)
		defer cancel()
		lock, err = filelock.Wait(ctx, path)
	}
	if errors.Is(err, filelock.ErrHeld) {
		return nil, fault.New(fault.Failed, "another rulith install or uninstall is at work in %s", dir).
			Hint("try again when it has finished")
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil, fault.New(fault.Unprotected, "%s is not this account's to write: %w", dir, err).
			Hint("give the folder back to this account with %s", ownershipTools)
	}
	return lock, err
}

func (t *transaction) mendLedger(ctx context.Context) error {
	if _, err := t.ledger.Entries(); !errors.Is(err, ledger.ErrDamaged) {
		return err
	}
	var aside string
	return t.apply(ctx, change{
		what: "start a new ledger in place of the damaged " + t.ledger.Path,
		do: func() (err error) {
			aside, err = t.ledger.SetAside()
			t.outcome.warn("the damaged ledger is kept as "+aside+"; uninstall may leave "+mayStay+" behind", "")
			return err
		},
		undo: func() error { return os.Rename(aside, t.ledger.Path) },
	})
}

// end lets the next command in.
func (t *transaction) end() {
	for _, f := range t.kept {
		_ = f.Close()
	}
	if t.lock != nil {
		t.lock.Discard()
		t.lock = nil
	}
}

// run takes the steps in turn, and undoes everything if one fails.
func (t *transaction) run(ctx context.Context, steps ...step) error {
	for _, take := range steps {
		err := ctx.Err()
		if err == nil {
			err = take(ctx)
		}
		if err == nil {
			continue
		}
		failure := fault.From(err)
		if ctx.Err() != nil {
			failure = fault.New(fault.Failed, "interrupted")
		}
		if err := t.rollBack(context.WithoutCancel(ctx)); err != nil {
			return failure.Detail("and not all could be undone: " + err.Error()).Hint("`rulith uninstall` removes what is left")
		}
		return failure
	}
	return nil
}

func (t *transaction) rollBack(ctx context.Context) error {
	var failures []error
	for _, undo := range slices.Backward(t.undos) {
		failures = append(failures, undo(ctx))
	}
	t.undos = nil
	// The folders that begin made still hold the ledger, which still lists them.
	if left, _ := os.ReadDir(filepath.Dir(t.ledger.Path)); len(t.made) > 0 && !slices.ContainsFunc(left, func(e fs.DirEntry) bool {
		return e.Name() != lockName && e.Name() != filepath.Base(t.ledger.Path)
	}) && errors.Join(failures...) == nil {
		failures = append(failures, removal.Tree(t.ledger.Path))
		t.end()
		removeEmpty(t.made)
	}
	return errors.Join(failures...)
}

// apply writes a change down and then makes it. A dry run only lists it.
func (t *transaction) apply(ctx context.Context, c change) error {
	if !t.dryRun {
		if err := t.writeDown(ctx, c.entries); err != nil {
			return err
		}
		if c.do != nil {
			if err := c.do(); err != nil {
				return fmt.Errorf("could not %s: %w", c.what, err)
			}
		}
		if c.undo != nil {
			t.undos = append(t.undos, func(context.Context) error { return c.undo() })
		}
	}
	if c.what != "" {
		t.outcome.note(c.what)
	}
	return nil
}

// attempt is apply for a change that the install can do without. It says whether the change was made.
func (t *transaction) attempt(ctx context.Context, c change, consequence, fix string) bool {
	mark := len(t.undos)
	err := t.apply(ctx, c)
	if err == nil {
		return true
	}
	for _, undo := range slices.Backward(t.undos[mark:]) {
		_ = undo(ctx) // if this fails too, the entry stays for uninstall
	}
	t.undos = t.undos[:mark]
	failure := fault.From(err)
	if len(failure.Hints) > 0 {
		fix = failure.Fix()
	}
	t.outcome.warn(consequence+": "+failure.Cause(), fix)
	return false
}

func (t *transaction) writeDown(ctx context.Context, entries []ledger.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	added, err := t.ledger.Add(ctx, entries...)
	if len(added) > 0 {
		t.undos = append(t.undos, func(ctx context.Context) error {
			_, err := t.ledger.Undo(ctx, among(added), undoers())
			return err
		})
	}
	return err
}

func (t *transaction) hasEntry(entry ledger.Entry) bool {
	entries, _ := t.ledger.Entries()
	return slices.ContainsFunc(entries, entry.Is)
}

// keep returns what puts a file back as it is now, after it has been replaced.
// The earlier content has no name, so a kill leaves no backup to clear away.
func (t *transaction) keep(path string) (restore func() error, err error) {
	info, _ := os.Lstat(path)
	if t.dryRun || info == nil || !info.Mode().IsRegular() {
		return func() error { return removal.Tree(path) }, nil
	}
	f, err := hold(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil // it was of no use as it was
	}
	if err != nil {
		return nil, err
	}
	t.kept = append(t.kept, f)
	return func() error { return atomicfile.WriteFrom(path, f, info.Mode().Perm()) }, nil
}
