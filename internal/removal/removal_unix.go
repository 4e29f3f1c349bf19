//go:build unix

package removal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
)

// Program is Tree: here a running program can be removed like any file.
func Program(path, _ string) error { return Tree(path) }

func removeTree(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return remove(parent, filepath.Base(path))
}

func remove(parent *os.Root, name string) error {
	// Only a real folder answers "not empty". A link just goes, and a mount
	// point answers "busy", even a bind mount of the same file system.
	err := parent.Remove(name)
	if errors.Is(err, fs.ErrExist) {
		if err := empty(parent, name); err != nil {
			return err
		}
		err = parent.Remove(name)
	}
	return describe(parent, name, err)
}

func empty(parent *os.Root, name string) error {
	dir, err := enter(parent, name)
	if err != nil {
		return describe(parent, name, err)
	}
	defer dir.Close()
	list, err := dir.Open(".")
	if err != nil {
		return describe(parent, name, err)
	}
	names, err := list.Readdirnames(-1)
	_ = list.Close()
	first := describe(parent, name, err)
	for _, child := range names {
		if err := remove(dir, child); first == nil {
			first = err
		}
	}
	return first
}

func enter(parent *os.Root, name string) (*os.Root, error) {
	named, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if named.IsDir() && named.Mode().Perm()&0o700 != 0o700 {
		if err := parent.Chmod(name, 0o700); err != nil {
			return nil, err
		}
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(named, opened) {
		_ = dir.Close()
		return nil, errors.New("it was replaced while it was being removed")
	}
	return dir, nil
}

// describe gives err the whole path, where os.Root knows only the last name.
func describe(parent *os.Root, name string, err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &fs.PathError{Op: "remove", Path: filepath.Join(parent.Name(), name), Err: fault.Bare(err)}
}
