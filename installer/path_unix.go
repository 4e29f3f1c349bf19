//go:build unix

package installer

import (
	"context"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/pathentry"
	"github.com/rulith-dev/rulith/internal/printable"
)

// These names are stored.
const (
	kindLink    ledger.Kind = "link"    // Value is its target
	kindProfile ledger.Kind = "profile" // holds the PATH block; Earlier is absent if we made the file
)

func pathKinds() map[ledger.Kind]kind {
	return map[ledger.Kind]kind{
		kindLink: {
			when(func(e ledger.Entry) bool { return pathentry.Points(e.Path, e.Value) }, "remove the link"),
			func(_ context.Context, e ledger.Entry) error { return pathentry.Unlink(e.Path, e.Value) },
		},
		kindProfile: {
			when(func(e ledger.Entry) bool { return pathentry.HasBlock(e.Path) }, "take the PATH block out of"),
			func(_ context.Context, e ledger.Entry) error {
				return pathentry.RemoveBlock(e.Path, e.Earlier == absent)
			},
		},
	}
}

// putOnPath puts `rulith` on the PATH. The install works without, so trouble here only warns.
func (in *install) putOnPath(ctx context.Context) error {
	link, binary := pathentry.Link(in.Layout), in.Layout.Binary()
	dir := filepath.Dir(link)
	byPath := "call it as " + printable.Word(binary)
	entries := []ledger.Entry{{Kind: kindLink, Path: link, Value: binary}}
	switch {
	case pathentry.Points(link, binary):
		// Nothing to do. Uninstall knows our link by its target, even if the ledger is lost.
	case ondisk.Exists(link):
		in.outcome.warn(link+" is not Rulith's link, and was left as it is", "remove it and install again, or "+byPath)
		in.checkPath()
		return nil
	default:
		if err := in.makeFolder(ctx, dir, public); err != nil {
			in.outcome.warn(notOnPath+": "+err.Error(), byPath)
			return nil //nolint:nilerr // it has become a warning
		}
		if !in.attempt(ctx, change{
			what: "link " + link + " to it", entries: entries,
			do: func() error { return os.Symlink(binary, link) },
		}, notOnPath, byPath) {
			return nil
		}
	}
	profile := pathentry.Profile(in.Layout, in.Getenv)
	if !in.Layout.IsSystem && !pathentry.OnPath(dir, in.Getenv) && !pathentry.HasBlock(profile) {
		entry := ledger.Entry{Kind: kindProfile, Path: profile}
		if !ondisk.Exists(profile) {
			entry.Earlier = absent
		}
		if err := in.makeFolder(ctx, filepath.Dir(profile), public); err != nil {
			return err
		}
		in.attempt(ctx, change{
			what: "add " + dir + " to the PATH in " + profile, entries: []ledger.Entry{entry},
			do: func() error { return pathentry.AddBlock(profile, dir) },
		}, notOnPath, "add "+dir+" to the PATH yourself")
	}
	in.checkPath()
	return nil
}

// presumedPath is what putOnPath would have written down.
func (u *uninstall) presumedPath() []ledger.Entry {
	l := u.Layout
	var entries []ledger.Entry
	if link := pathentry.Link(l); pathentry.Points(link, l.Binary()) {
		entries = append(entries, ledger.Entry{Kind: kindLink, Path: link, Value: l.Binary()})
		for _, profile := range pathentry.Profiles(l, u.Getenv) {
			if !u.asRoot && pathentry.HasBlock(profile) {
				entries = append(entries, ledger.Entry{Kind: kindProfile, Path: profile, Earlier: absent})
			}
		}
	}
	return entries
}
