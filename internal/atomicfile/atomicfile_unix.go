//go:build unix

package atomicfile

import (
	"errors"
	"os"
)

// Rename is os.Rename; only Windows needs more.
func Rename(from, to string) error { return os.Rename(from, to) }

func replace(from, to string) error { return os.Rename(from, to) }

// SyncDir makes the names in dir survive a power cut.
func SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
