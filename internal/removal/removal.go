// Package removal deletes a tree that somebody else may have arranged: a tool
// folder holds whatever a model's commands left there. It gets past read-only
// folders, never follows a link and never enters a mount.
package removal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Tree removes path and all that lies below it. A missing path is fine, and a
// link is removed itself. It removes what it can, and returns the first failure.
func Tree(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return removeTree(filepath.Clean(path))
}
