package installer

import (
	"context"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/pathentry"
	"github.com/rulith-dev/rulith/internal/printable"
)

// Path is a folder on a PATH in the registry; Earlier is absent if we made that value. These names are stored.
const (
	kindUserPath   ledger.Kind = "user-path"
	kindSystemPath ledger.Kind = "system-path"
)

func pathKinds() map[ledger.Kind]kind {
	of := func(stored pathentry.Stored) kind {
		return kind{
			when(func(e ledger.Entry) bool { return stored.Has(e.Path) }, "take off the PATH the folder"),
			func(_ context.Context, e ledger.Entry) error { return stored.Remove(e.Path, e.Earlier == absent) },
		}
	}
	return map[ledger.Kind]kind{kindUserPath: of(pathentry.StoredFor(false)), kindSystemPath: of(pathentry.StoredFor(true))}
}

func pathEntry(dir string, machine bool) ledger.Entry {
	if machine {
		return ledger.Entry{Kind: kindSystemPath, Path: dir}
	}
	return ledger.Entry{Kind: kindUserPath, Path: dir}
}

// putOnPath puts `rulith` on the PATH. The install works without, so trouble here only warns.
func (in *install) putOnPath(ctx context.Context) error {
	l := in.Layout
	dir, stored := filepath.Dir(l.Binary()), pathentry.StoredFor(l.IsSystem)
	byPath := "call it as " + printable.Word(l.Binary())
	// The registry belongs to the account's own home folder, and to no other.
	if osservice.Available(ctx, osservice.Spec{System: l.IsSystem, UserHome: l.User}) != nil {
		in.outcome.warn(notOnPath+": "+l.User+" is not the folder that this account logs on with", byPath)
		return nil //nolint:nilerr // it has become a warning
	}
	if !stored.Reaches(dir) {
		entry := pathEntry(dir, l.IsSystem)
		if !stored.Exists() {
			entry.Earlier = absent
		}
		if !in.attempt(ctx, change{
			what: "add " + dir + " to the PATH", entries: []ledger.Entry{entry},
			do: func() error { return stored.Add(dir) },
		}, notOnPath, byPath) {
			return nil
		}
	}
	in.checkPath()
	return nil
}

// presumedPath is what putOnPath would have written down. A folder that was
// there before, or holds other programs, may be on the PATH for its own sake.
func (u *uninstall) presumedPath() []ledger.Entry {
	dir := filepath.Dir(u.Layout.Binary())
	shared := u.wasFound(u.Layout.Program()) || len(matching(dir, "*")) > len(matching(dir, "rulith.exe", "rulithw.exe", ".rulith*"))
	if shared || !ondisk.IsFolder(dir) || !pathentry.StoredFor(u.asRoot).Has(dir) {
		return nil
	}
	entry := pathEntry(dir, u.asRoot)
	entry.Earlier = absent
	return []ledger.Entry{entry}
}
