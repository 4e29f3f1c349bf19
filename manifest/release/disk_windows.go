package release

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// folder is an open folder.
type folder struct{ *os.File }

type file = *os.File

var noFile file

func openFolder(path string) (folder, error) {
	dir, err := os.Open(path)
	return folder{dir}, err
}

func (d folder) openFolder(name string) (folder, error) {
	return openFolder(filepath.Join(d.Name(), name))
}

// open refuses whatever is no regular file by now.
func (d folder) open(name string) (f file, size int64, executable bool, err error) {
	f, err = os.OpenFile(filepath.Join(d.Name(), name), os.O_RDONLY|windows.O_FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return nil, 0, false, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		f.Close()
		return nil, 0, false, err
	}
	return f, info.Size(), false, nil
}

func (d folder) create(name string, mode fs.FileMode) (file, error) {
	return os.OpenFile(filepath.Join(d.Name(), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func commit(f file) error { return errors.Join(f.Sync(), f.Close()) }

// flush has nothing to do where each file is synced as it is committed.
func (folder) flush() error { return nil }

// syncTree has nothing to do either: NTFS journals names in order.
func syncTree([]string) error { return nil }

func isShortage(err error) bool {
	return errors.Is(err, windows.ERROR_TOO_MANY_OPEN_FILES) || errors.Is(err, windows.ERROR_NOT_ENOUGH_MEMORY) ||
		errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
