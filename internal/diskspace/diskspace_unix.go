//go:build unix

package diskspace

import (
	"errors"
	"math"

	"golang.org/x/sys/unix"
)

func free(path string) (int64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(path, &disk); err != nil {
		return 0, err
	}
	// Some file systems, such as ramfs and a few FUSE ones, report no size at all.
	if disk.Blocks == 0 {
		return math.MaxInt64, nil
	}
	return int64(disk.Bavail) * int64(disk.Bsize), nil //nolint:unconvert,nolintlint // the types differ between systems
}

// IsFull says whether err means that there is no room.
func IsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }
