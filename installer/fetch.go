package installer

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/trust"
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

// refresh brings pinned trusted roots up to date. Without the network the pinned ones serve.
func (in *install) refresh(ctx context.Context, pinned trust.Set) trust.Set {
	pins := slices.Clone(pinned)
	for i, pin := range pins {
		if fresh, err := pin.Refreshed(ctx); err == nil {
			pins[i] = fresh
		} else {
			in.outcome.warn("the pinned trusted root is used: "+err.Error(), "")
		}
	}
	return pins
}

// spareRoom is for the record, the ledger, the logs, and each file's last block.
const spareRoom = 1 << 20

func checkRoom(dir string, bytes int64) error {
	// A disk that cannot be measured is left to say so itself when it is full.
	if free, err := diskspace.Free(dir); err == nil && free < bytes+spareRoom {
		return fault.New(fault.Failed, "there is not enough free space in %s", dir).
			Detail("needed  "+diskspace.Text(bytes+spareRoom), "free    "+diskspace.Text(free)).
			Hint("make room on that disk, or set RULITH_DATA to a folder on another")
	}
	return nil
}
