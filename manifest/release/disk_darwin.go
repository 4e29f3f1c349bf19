package release

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/internal/atomicfile"
)

// commit hands the file to the drive. On macOS fsync does not empty the
// drive's cache, which is slow; syncTree does that once.
func commit(f file) error { return errors.Join(unix.Fsync(int(f)), f.Close()) }

// flush has nothing to do where each file is synced as it is committed.
func (folder) flush() error { return nil }

// syncTree makes these folders and their committed files survive a power cut.
func syncTree(folders []string) error {
	for _, path := range folders[1:] {
		dir, err := openFolder(path)
		if err != nil {
			return err
		}
		if err := errors.Join(unix.Fsync(dir.fd), dir.Close()); err != nil {
			return err
		}
	}
	return atomicfile.SyncDir(folders[0])
}
