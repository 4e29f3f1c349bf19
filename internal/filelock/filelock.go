// Package filelock lets one process at a time do a job. The system releases a
// lock when its holder dies, so there is never a stale one to clear.
package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld says that another holder has the lock.
var ErrHeld = errors.New("another process holds the lock")

// Lock is a held lock.
type Lock struct{ file *flock.Flock }

// Try takes the lock at path, whose folder must exist, or returns ErrHeld.
func Try(path string) (*Lock, error) {
	for pause := time.Millisecond; ; {
		file := flock.New(path, flock.SetPermissions(0o600))
		locked, err := file.TryLock()
		if isVanishing(err) && pause < time.Second {
			time.Sleep(pause)
			pause *= 2
			continue
		}
		if err != nil {
			return nil, err
		}
		if !locked {
			return nil, ErrHeld
		}
		// Uninstall removes lock files. A lock on one that has lost its name excludes nobody.
		held, err := file.Stat()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		named, err := os.Stat(path)
		if err == nil && os.SameFile(held, named) {
			// The umask may have taken the owner's own right to open it again.
			_ = os.Chmod(path, 0o600)
			return &Lock{file}, nil
		}
		_ = file.Close()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// Wait is Try until it succeeds; it returns ErrHeld when ctx ends first.
func Wait(ctx context.Context, path string) (*Lock, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		lock, err := Try(path)
		if !errors.Is(err, ErrHeld) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ErrHeld
		case <-time.After(pause):
		}
	}
}

// Release lets the next holder in. Releasing twice is harmless.
func (l *Lock) Release() { _ = l.file.Close() }
