package installer

import (
	"context"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/manifest"
)

// Fetch downloads a release's archive to a new file at path. It is not yet verified.
func Fetch(ctx context.Context, address, path string, terminal Terminal) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// The umask may have taken the owner's own right to read it.
	_ = file.Chmod(0o600)
	progress, done := terminal.progress("Downloading")
	defer done()
	return download.Request{
		URL: address, MaxBytes: manifest.MaxBytes, Progress: progress,
		Room: func(bytes int64) error { return checkRoom(filepath.Dir(path), bytes) },
	}.To(ctx, file)
}

// fetch gives source as a path, and how to remove what that took.
func (in *install) fetch(ctx context.Context, source string) (path string, discard func(), err error) {
	if !download.IsURL(source) {
		return source, func() {}, nil
	}
	// Beside the releases, where the next command finds it if this one is killed.
	dir := in.Layout.Releases()
	if in.DryRun {
		dir = os.TempDir()
	}
	path = filepath.Join(dir, stagingName+newSuffix()+".download")
	return path, func() { _ = os.Remove(path) }, Fetch(ctx, source, path, in.Terminal)
}

// recordedSource is source as the record may hold it: root's is open to every account.
func (in *install) recordedSource(source string) string {
	if in.Layout.IsSystem && download.IsURL(source) {
		return download.Public(source)
	}
	return source
}
