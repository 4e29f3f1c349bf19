package installer

import (
	"context"
	"path/filepath"
	"runtime"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/manifest/builtin"
	"github.com/rulith-dev/rulith/manifest/release"
)

// wantsBuiltIn is true when nothing names a release: not the command line, and not the record.
func (in *install) wantsBuiltIn() bool {
	return in.Source == "" && !in.givesTrust() && in.Policy.Bundle == "" && (in.old == nil || in.old.Current.BuiltIn)
}

// placeBuiltIn is placeRelease for the running program. whole is the installed release, if it verifies.
func (in *install) placeBuiltIn(ctx context.Context, whole *release.Verified) error {
	program, err := runningProgram()
	if err != nil {
		return err
	}
	files := builtin.Release{Program: program, Version: in.Version, Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if err := in.checkNoneForgotten(files); err != nil {
		return err
	}
	m, err := files.Manifest()
	if err != nil {
		return err
	}
	own := release.Own{Manifest: m, Files: files}
	return in.placeFrom(ctx, origin{builtIn: true, inspect: own.Inspect, stage: own.Stage}, whole)
}

// checkNoneForgotten keeps a damaged record from turning a repair into the loss of a publisher's release.
func (in *install) checkNoneForgotten(own builtin.Release) error {
	if in.old != nil || !ondisk.Exists(in.Layout.Record()) {
		return nil
	}
	for _, dir := range releaseFolders(in.Layout.Releases()) {
		if !ondisk.Exists(filepath.Join(dir, own.ProgramName())) {
			return fault.New(fault.Usage, "the install record is damaged, and %s is not the built-in release", dir).
				Hint("name that release: `rulith install SOURCE --key PUB`; for the built-in one, run `rulith uninstall` first")
		}
	}
	return nil
}
