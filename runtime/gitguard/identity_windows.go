package gitguard

import (
	"fmt"
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) string {
	return fmt.Sprint("created ", info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}
