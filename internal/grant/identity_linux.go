package grant

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identify leaves out the device, whose number may change with a reboot. The
// time of birth tells apart two folders that got the same inode in turn.
func identify(dir string) (string, error) {
	var x unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &x) == nil && x.Mask&unix.STATX_BTIME != 0 && !isOverlay(dir) {
		return fmt.Sprintf("%d@%d.%09d", x.Ino, x.Btime.Sec, x.Btime.Nsec), nil
	}
	var st unix.Stat_t
	err := unix.Stat(dir, &st)
	return fmt.Sprint(st.Ino), err
}

// On an overlay, the first write to a folder gives it a new time of birth.
func isOverlay(dir string) bool {
	var st unix.Statfs_t
	return unix.Statfs(dir, &st) == nil && st.Type == unix.OVERLAYFS_SUPER_MAGIC
}
