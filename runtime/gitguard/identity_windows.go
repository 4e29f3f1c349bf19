package gitguard

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

func identity(info fs.FileInfo) string {
	return fmt.Sprint("created ", info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}

func revision(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(identity(info), " ", info.Size(), info.ModTime().UnixNano())
}
