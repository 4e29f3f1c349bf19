package installer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// UninstallOptions says what to remove.
type UninstallOptions struct {
	Layout   folders.Layout
	Purge    bool // settings, credentials and Adapters too
	DryRun   bool
	Getenv   func(string) string
	Terminal Terminal
}

// Removal is what an uninstall did.
type Removal struct {
	Outcome
	Kept []string `json:"kept,omitempty"` // folders that still hold the user's settings, credentials or Adapters
}

// uninstall undoes one ledger: root's, or the account's.
type uninstall struct {
	UninstallOptions
	asRoot   bool
	account  *installed.Account // whom root's install serves, if that is known
	ledger   ledger.Ledger
	entries  []ledger.Entry
	result   Removal
	failures []string

	wasCutShort bool
}

// Uninstall stops everything and undoes the ledger, after a question. It
// needs neither a record nor a ledger to be whole, and can be repeated.
func Uninstall(ctx context.Context, o UninstallOptions) (Removal, error) {
	u, err := chooseUninstall(o)
	if err != nil {
		return Removal{}, err
	}
	rehearsal := u
	rehearsal.DryRun = true
	plan, err := rehearsal.run(ctx)
	if err != nil || o.DryRun {
		return plan, err
	}
	if plan.Changed {
		question := Question{Text: "Uninstall Rulith?", Yes: "Uninstall", No: "Keep Rulith",
			Explanation: "This stops the Agents and their commands, revokes their projects,\nand removes the program, its releases, logs and tool folders.\n"}
		if o.Purge {
			question.Explanation += "Settings, credentials and Adapters are erased too, for good."
		} else {
			question.Explanation += "Settings and credentials are kept; --purge would erase them too."
		}
		if err := o.Terminal.ask(ctx, question); err != nil {
			return Removal{}, err
		}
	}
	return u.run(ctx)
}

func chooseUninstall(o UninstallOptions) (uninstall, error) {
	u := uninstall{UninstallOptions: o}
	if !privilege.Held() {
		if o.Layout.IsSystem {
			return u, fault.New(fault.Usage, "the install in %s is %s's", o.Layout.System, privilege.Holder()).Hint("%s", privilege.Advice("rulith uninstall"))
		}
		return u, nil
	}
	system := o.Layout
	system.IsSystem = true
	hasOwn := !o.Layout.IsSystem && ondisk.Exists(o.Layout.Record())
	if hasOwn || !slices.ContainsFunc([]string{system.Record(), system.SystemLedger(), system.Binary()}, ondisk.Exists) {
		return u, checkHomeIsOwn(o.Layout)
	}
	u.asRoot, u.Layout, u.account = true, system, systemAccount(system)
	if u.account != nil {
		u.Layout = systemLayout(system, u.account)
	}
	return u, checkRootOwns(system)
}

func (u *uninstall) run(ctx context.Context) (Removal, error) {
	u.ledger = ledgerOf(u.Layout, u.asRoot)
	u.result.Outcome = Outcome{DryRun: u.DryRun, Changes: []string{}}
	dir := filepath.Dir(u.ledger.Path)
	// A lock file, or just its folder, is all that a very early or very late kill leaves.
	held, err := os.ReadDir(dir)
	u.wasCutShort = ondisk.Exists(filepath.Join(dir, lockName)) || u.Purge && dir == u.Layout.DefaultHome() && err == nil && len(held) == 0
	unlock := func() {}
	if !u.DryRun && ondisk.Exists(dir) {
		lock, err := takeLock(ctx, dir, u.Terminal)
		if err != nil && ondisk.Exists(dir) {
			return u.result, err
		}
		unlock = (&transaction{ledger: u.ledger, lock: lock}).end
	}
	defer unlock()
	if err := u.readLedger(); err != nil {
		return u.result, err
	}

	// Nothing is taken from under a process that still runs.
	u.undo(ctx, isUnit)
	u.stopSupervisor(ctx)
	left := u.leftovers()
	if len(u.failures) == 0 {
		// Without its record nothing is installed, however little of the rest is done.
		u.remove(left.record...)
	}
	u.endAccess(ctx)
	if len(u.failures) == 0 {
		u.removeFiles(ctx, left)
		u.closeLedger(ctx, unlock)
	}
	if len(u.failures) > 0 {
		return u.result, fault.New(fault.Failed, "the uninstall is not complete").Detail(u.failures...).
			Hint("mend that and run `rulith uninstall` again")
	}
	return u.result, nil
}

func isUnit(e ledger.Entry) bool { return e.Kind == kindUserUnit || e.Kind == kindSystemUnit }

// isShell says whether an entry is about a folder that others' files may keep alive.
func isShell(e ledger.Entry) bool { return e.Kind == kindFolder || e.Kind == kindFound }

func (u *uninstall) readLedger() (err error) {
	u.entries, err = u.ledger.Entries()
	if errors.Is(err, ledger.ErrDamaged) {
		u.result.warn(err.Error(), "what is plainly Rulith's is removed without it; "+mayStay+" may stay")
		if u.DryRun {
			return nil
		}
		_, err = u.ledger.SetAside()
	}
	for _, e := range u.entries {
		if !canUndo(e) {
			u.result.warn(fmt.Sprintf("this rulith cannot undo the change of kind %q to %s, so it stays in %s", e.Kind, e.Path, u.ledger.Path),
				"run `rulith uninstall` with the newer rulith that made it")
		}
	}
	return err
}

// do makes one change. A failure is kept for the end, and stops no other removal.
func (u *uninstall) do(what string, do func() error) {
	if !u.DryRun {
		if err := do(); err != nil {
			u.failures = append(u.failures, fault.From(err).Line())
			return
		}
	}
	if what != "" && !slices.Contains(u.result.Changes, what) {
		u.result.note(what)
	}
}

// undo undoes the chosen entries, and the like changes that are plainly ours though the ledger lacks them.
func (u *uninstall) undo(ctx context.Context, pick func(ledger.Entry) bool) {
	for _, e := range slices.Backward(append(u.presumedEntries(), u.entries...)) {
		k, known := kinds()[e.Kind]
		if !known || !pick(e) {
			continue
		}
		u.do(k.describe(e), func() error {
			if !among(u.entries)(e) {
				return k.undo(ctx, e)
			}
			_, err := u.ledger.Undo(ctx, e.Is, undoers())
			return err
		})
	}
}

func (u *uninstall) remove(paths ...string) {
	for _, path := range paths {
		if ondisk.Exists(path) && !slices.ContainsFunc(u.result.Changes, func(done string) bool {
			tree, removed := strings.CutPrefix(done, "remove ")
			return u.DryRun && removed && folders.Within(path, tree)
		}) {
			u.do("remove "+path, func() error { return u.removeOne(path) })
		}
	}
}

func (u *uninstall) removeOne(path string) error {
	// The installed program may be the very one that runs this.
	if folders.Real(filepath.Dir(path)) == folders.Real(filepath.Dir(u.Layout.Binary())) {
		return removal.Program(path, filepath.Dir(u.Layout.Program()))
	}
	return removal.Tree(path)
}

func (u *uninstall) stopSupervisor(ctx context.Context) {
	switch {
	case len(u.failures) > 0:
	case u.asRoot && u.account == nil:
		u.result.warn("nothing says which account this install served", "run `rulith uninstall` as that account too")
	case u.asRoot:
		// The account's part stops its supervisor, and needs the program that root is about to remove.
		r, err := delegate(ctx, u.account, errand{Layout: u.Layout, Uninstall: true, Purge: u.Purge, DryRun: u.DryRun}, u.Getenv)
		u.result.note(r.Changes...)
		u.result.Warnings, u.result.Kept = append(u.result.Warnings, r.Warnings...), r.Kept
		if err != nil {
			u.failures = append(u.failures, fault.From(err).Cause())
		}
	case control.Held(u.Layout):
		u.do("stop the supervisor", func() error { return control.Stop(ctx, u.Layout) })
	}
}

func (u *uninstall) removeFiles(ctx context.Context, left leftovers) {
	u.undo(ctx, func(e ledger.Entry) bool {
		return !isUnit(e) && !isShell(e) && e.Kind != kindAccount && !slices.Contains(left.spared, e.Path)
	})
	u.remove(left.files...)
	u.result.Kept = append(u.result.Kept, left.kept...)
	if !u.DryRun {
		removeEmpty(left.shells)
	}
}

// closeLedger removes the folders that we made and, once nothing is kept for a later purge, the ledger itself.
func (u *uninstall) closeLedger(ctx context.Context, unlock func()) {
	dir := filepath.Dir(u.ledger.Path)
	keep := len(u.failures) > 0 || !u.asRoot && len(u.result.Kept) > 0 ||
		slices.ContainsFunc(u.entries, func(e ledger.Entry) bool { return !canUndo(e) })
	u.undo(ctx, func(e ledger.Entry) bool { return e.Kind == kindFolder || e.Kind == kindFound && !keep })
	if keep || len(u.failures) > 0 {
		return
	}
	u.remove(u.ledger.Files()...)
	u.remove(temporaries(u.ledger.Path)...)
	if u.DryRun || !u.result.Changed && !u.wasCutShort {
		return
	}
	unlock()
	var made []string
	for _, e := range u.entries {
		if e.Kind == kindFolder {
			made = append(made, e.Path)
		}
	}
	if !u.wasFound(dir) {
		made = append(made, dir)
	}
	removeEmpty(made)
}

func (u *uninstall) wasFound(dir string) bool {
	return among(u.entries)(ledger.Entry{Kind: kindFound, Path: dir})
}
