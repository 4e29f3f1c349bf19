package protect

import (
	"errors"
	"io/fs"
	"os"
)

// MakeRoot makes a missing credential folder, and protects it while it is
// still empty: on Windows a new folder is as open as its parent. One that
// exists is left as it is, and one that cannot be protected is not left behind.
func MakeRoot(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := MakeDir(dir); err != nil {
		return err
	}
	_, err := Repair([]string{dir})
	if err != nil {
		_ = os.Remove(dir)
	}
	return err
}
