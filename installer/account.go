package installer

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/node"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// programs are the system's programs on which an install depends.
type programs struct{ Node, Bwrap string }

// setUpAccount is all that lies in the account's own folders, or runs its own programs.
func (in *install) setUpAccount(ctx context.Context) error {
	if in.manifest.NeedsNode() && strings.Contains(filepath.ToSlash(folders.Real(in.Layout.Releases())), `\`) {
		return fault.New(fault.Usage, "Node cannot load modules from %s, because its path has a backslash", in.Layout.Releases()).
			Hint("set RULITH_DATA to a folder without one, here and in your shell's profile, or install with --system")
	}
	search := &node.Search{
		Named: in.Node, Recorded: in.record.Node, Requires: in.manifest.Requires.Node,
		Optional: !in.manifest.NeedsNode(), // a native Worker uses one only for .mjs Tools
	}
	var found programs
	var err error
	if in.Layout.IsSystem {
		found, err = in.setUpAsAccount(ctx, search)
	} else {
		found, err = in.furnish(ctx, in.Layout, search, in.Getenv)
	}
	if err != nil {
		return err
	}
	in.record.Node, in.record.Bwrap = found.Node, found.Bwrap
	return nil
}

// furnish runs as the account, whichever kind of install it is.
func (t *transaction) furnish(ctx context.Context, l folders.Layout, search *node.Search, getenv func(string) string) (found programs, err error) {
	if search != nil {
		if found.Node, err = node.Find(ctx, l, *search, getenv); err != nil {
			return found, err
		}
	}
	found.Bwrap = sandbox.Find(l)

	for _, dir := range []string{l.Work(folders.DefaultAgent), l.Adapters(folders.DefaultAgent)} {
		if err := t.makeFolder(ctx, l.Data, public); err != nil {
			return found, err
		}
		if err := t.makeTree(ctx, filepath.Dir(dir), private); err != nil {
			return found, err
		}
		if err := t.makeFolder(ctx, dir, private); err != nil {
			return found, err
		}
	}
	// Others make these when they need them. What is not there now will be Rulith's.
	var claims []ledger.Entry
	for _, dir := range []string{l.Run(), l.Logs(), l.Agents()} {
		if claim := (ledger.Entry{Kind: kindTree, Path: dir}); !ondisk.Exists(dir) && !t.hasEntry(claim) {
			claims = append(claims, claim)
		}
	}
	if err := t.apply(ctx, change{entries: claims}); err != nil {
		return found, err
	}
	if path := l.Settings(folders.DefaultAgent); !ondisk.Exists(path) {
		if err := t.apply(ctx, change{
			what: "write blank settings to " + path,
			do:   func() error { _, err := settings.Create(path); return err },
			undo: func() error { return os.Remove(path) },
		}); err != nil {
			return found, err
		}
	}
	return found, t.protectCredentials(l)
}

// protectCredentials has no undo: a credential that was open to others stays closed.
func (t *transaction) protectCredentials(l folders.Layout) error {
	if t.dryRun {
		if protect.Check(l.CredentialRoots()) != nil {
			t.outcome.note("close " + l.Home + " to other accounts")
		}
		return nil
	}
	mended, err := protect.Repair(l.CredentialRoots())
	t.outcome.note(mended...)
	return err
}

// checkSettings finds a broken local.json before anything changes.
func checkSettings(l folders.Layout) error {
	agents, err := settings.Agents(l)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		if _, err := settings.Load(l.Settings(agent)); err != nil {
			return err
		}
	}
	return nil
}

// checkHomeIsOwn catches a sudo that kept HOME: root would fill that home with files that its owner cannot use.
func checkHomeIsOwn(l folders.Layout) error {
	if info, err := os.Stat(l.User); err == nil && os.Geteuid() == 0 && !isRoots(info) {
		return fault.New(fault.Usage, "this is root, but the home folder %s is another account's", l.User).
			Hint("run it without sudo, or install for that account with --system")
	}
	return nil
}
