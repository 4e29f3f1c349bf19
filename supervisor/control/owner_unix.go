//go:build unix

package control

import (
	"os"
	"syscall"
)

func ownedByMe(path string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) == nil && int(stat.Uid) == os.Geteuid()
}
