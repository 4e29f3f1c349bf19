// Package atomicfile replaces a file so that a reader, a kill or a power cut
// finds the old content or the new, whole.
package atomicfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
)

// TempPrefix is how the name of a temporary file beside path begins.
func TempPrefix(path string) string { return "." + filepath.Base(path) + ".rulith-tmp-" }

// Write gives path the content data and exactly the mode perm, whatever the
// umask. A link at path is replaced, not followed.
func Write(path string, data []byte, perm fs.FileMode) error {
	return WriteFrom(path, bytes.NewReader(data), perm)
}

// WriteFrom is Write for content that is too large to hold in memory.
func WriteFrom(path string, content io.Reader, perm fs.FileMode) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, TempPrefix(path)+"*")
	if err != nil {
		return writeError(path, err)
	}
	err = errors.Join(fill(f, content, perm), f.Close())
	if err == nil {
		err = replace(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return writeError(path, err)
	}
	return SyncDir(dir)
}

// The content reaches the disk before the name does, or a power cut could
// leave the new name on an empty file.
func fill(f *os.File, content io.Reader, perm fs.FileMode) error {
	if _, err := io.Copy(f, content); err != nil {
		return err
	}
	if err := f.Chmod(perm); err != nil {
		return err
	}
	return f.Sync()
}

// writeError names the file that was asked for, not the temporary one.
func writeError(path string, err error) error {
	return &fs.PathError{Op: "write", Path: path, Err: fault.Bare(err)}
}

// Sweep removes what killed writers of path left beside it. The caller holds
// the lock that those writers take.
func Sweep(path string) {
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), TempPrefix(path)) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
