//go:build unix

package gitguard

import (
	"fmt"
	"io/fs"
	"syscall"
)

// identity leaves out the device, whose number may change with a restart.
func identity(info fs.FileInfo) string {
	return fmt.Sprint("inode ", info.Sys().(*syscall.Stat_t).Ino)
}
