package folders

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// surelyReal has the kernel walk path in one call, where Real would make one for
// each name in it. The walk stops at a link with ELOOP, so ENOENT too says that
// what exists of path has none. Before Linux 5.6 the answer is always false.
func surelyReal(path string) bool {
	if !filepath.IsAbs(path) || filepath.Clean(path) != path {
		return false
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT)
}
