//go:build unix

package supervisor

import (
	"os"
	"syscall"
)

func belongsToAnother(path string) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) == nil && int(stat.Uid) != os.Geteuid()
}
