// Package diskspace says how much room is left.
package diskspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// Free is how many bytes this account may still write at path, which need not exist yet.
func Free(path string) (int64, error) {
	for {
		bytes, err := free(path)
		if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
			path = parent
			continue
		}
		if err != nil {
			return 0, &fs.PathError{Op: "measure the free space of", Path: path, Err: err}
		}
		return bytes, nil
	}
}

// Text is a size as people read it.
func Text(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}
