package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
)

// Rename is os.Rename with patience: a reader or a virus scanner that has a
// file open makes it fail for a moment.
func Rename(from, to string) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := os.Rename(from, to)
		if !isBusy(err) || wait > time.Second {
			return err
		}
		time.Sleep(wait)
	}
}

func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}

// A running program cannot be replaced, but it can be renamed. It is left for
// Sweep, and for an instant there is no file of that name.
func replace(from, to string) error {
	if info, err := os.Lstat(to); err != nil || info.IsDir() || !strings.EqualFold(filepath.Ext(to), ".exe") {
		return Rename(from, to)
	}
	if err := os.Rename(from, to); !isBusy(err) {
		return err
	}
	aside := filepath.Join(filepath.Dir(to), TempPrefix(to)+rand.Text())
	if err := Rename(to, aside); err != nil {
		return err
	}
	if err := Rename(from, to); err != nil {
		return errors.Join(err, Rename(aside, to))
	}
	return nil
}

// SyncDir has nothing to do: NTFS journals changes of names, in order.
func SyncDir(string) error { return nil }
