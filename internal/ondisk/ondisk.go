// Package ondisk says what a name stands for at this moment. It never follows
// a link in the last place, since a command may have put one there: a link
// exists even if it leads nowhere, and is neither a file nor a folder.
package ondisk

import (
	"io/fs"
	"os"
)

// Exists is false also for what cannot be looked at.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder is false for a link to one.
func IsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// IsFile is true only for a regular file. Opening a named pipe would wait for ever.
func IsFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsLink includes Windows' junctions, which Go calls irregular, and with them a
// few files that are no links: only os.Readlink can tell those apart.
func IsLink(info fs.FileInfo) bool { return info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 }
