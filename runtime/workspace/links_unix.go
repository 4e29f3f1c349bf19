//go:build unix

package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

func hasOtherNames(f *os.File) bool {
	var stat unix.Stat_t
	return unix.Fstat(int(f.Fd()), &stat) != nil || stat.Nlink != 1
}
