package installer

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Every release folder ends in a random suffix. A repair can so be staged
// beside the damaged copy, and our folders can be told from anyone else's.
const (
	stagingName = ".staging"
	suffixMark  = "-r"
	suffixBytes = 6
)

func newSuffix() string {
	random := make([]byte, suffixBytes)
	_, _ = rand.Read(random) // never fails
	return suffixMark + hex.EncodeToString(random)
}

func releaseFolders(releases string) []string {
	suffix := suffixMark + strings.Repeat("[0-9a-f]", 2*suffixBytes)
	// Unpacking uses a sibling of the staging folder for a moment.
	return matching(releases, "*"+suffix, stagingName+suffix+".*")
}

// folderName keeps of a version what is harmless in a file name.
func folderName(version string) string {
	name := strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, version)
	if name == "" || name[0] < '0' || name[0] > '9' {
		name = "release" + name
	}
	return name[:min(len(name), 40)]
}

func (in *install) stage(ctx context.Context, from origin) (*release.Verified, string, error) {
	suffix := newSuffix()
	staging := filepath.Join(in.Layout.Releases(), stagingName+suffix)
	staged, err := from.stage(ctx, staging)
	if err != nil {
		return nil, "", err
	}
	folder := folderName(staged.Summary().Version) + suffix
	dir := filepath.Join(in.Layout.Releases(), folder)
	in.undos = append(in.undos, func(context.Context) error { return removal.Tree(dir) })
	if err := atomicfile.Rename(staging, dir); err != nil {
		_ = removal.Tree(staging)
		return nil, "", err
	}
	// Until now the top had to be writable, or some systems would not rename it.
	if err := os.Chmod(dir, 0o555); err != nil {
		return nil, "", err
	}
	return staged, folder, atomicfile.SyncDir(in.Layout.Releases())
}

// prune removes releases that are neither recorded nor running, and what killed installs left.
func (in *install) prune(ctx context.Context) {
	if !in.DryRun {
		atomicfile.Sweep(in.Layout.Binary()) // on Windows, an earlier program that was still running
	}
	kept := []string{in.record.Current.Folder}
	if in.record.Previous != nil {
		kept = append(kept, in.record.Previous.Folder)
	}
	// With --no-service a supervisor stays on the release that it has.
	if in.NoService {
		if status, err := control.Ask(ctx, in.Layout); err == nil {
			kept = append(kept, filepath.Base(status.Release.Path))
		}
	}
	for _, dir := range releaseFolders(in.Layout.Releases()) {
		if slices.Contains(kept, filepath.Base(dir)) {
			continue
		}
		in.attempt(ctx, change{what: "remove " + dir, do: func() error { return removal.Tree(dir) }},
			"an old release still takes up space", "remove it by hand")
	}
}
