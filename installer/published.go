package installer

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// choosePublished makes the signed release that a published program came in,
// an unpacked archive or a package, the source when nothing else is named.
func (in *install) choosePublished(ctx context.Context, oldIsWhole bool) error {
	if len(in.Publisher) == 0 || in.Policy.SHA256 != "" || in.Policy.Bundle != "" {
		return nil
	}
	unpinned := in.old == nil || in.old.Current.BuiltIn
	if !unpinned && (in.Source != "" || !in.followsProgram()) {
		return nil
	}
	if in.Source == "" {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		dir := filepath.Dir(filepath.Dir(folders.Real(self)))
		switch {
		case ondisk.Exists(filepath.Join(dir, manifest.FileName)):
			in.Source = dir
		case !unpinned, oldIsWhole && in.old.Current.Version == in.Version:
			return nil
		default:
			return fault.New(fault.Unverified, "this program was published in a signed release, and %s is not beside it", manifest.FileName).
				Hint("unpack the whole archive and run bin/rulith from there, or run `rulith install ARCHIVE`")
		}
	}
	if !unpinned || in.givesTrust() {
		return nil
	}
	for _, pin := range in.Publisher {
		pin, err := pin.Refreshed(ctx)
		if err != nil {
			return err
		}
		in.Policy.Trust = append(in.Policy.Trust, pin)
	}
	return nil
}

// followsProgram says whether the installed release is an earlier one of this
// program's own. Its publisher's Node release is not, and an upgrade asks a recorded address.
func (in *install) followsProgram() bool {
	return slices.ContainsFunc(in.old.Trust, func(pinned trust.Pin) bool { return pinned.ID() == in.Publisher[0].ID() }) &&
		ondisk.Exists(filepath.Join(in.old.Dir(in.Layout), filepath.FromSlash(carriedName()))) &&
		(!in.upgrading || !download.IsURL(in.old.Current.Source))
}
