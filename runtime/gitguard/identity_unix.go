//go:build unix

package gitguard

import (
	"fmt"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// identity leaves out the device, whose number may change with a restart.
func identity(info fs.FileInfo) string {
	return fmt.Sprint("inode ", info.Sys().(*syscall.Stat_t).Ino)
}

// revision changes with every write to path: a command can set the other times, but not ctime.
func revision(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Size, stat.Ctim.Nano())
}
