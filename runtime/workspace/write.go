package workspace

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Write makes or replaces a file in one step, with any folders that it needs.
func (p Project) Write(path string, data []byte) (err error) {
	defer explain(&err, "write", path)
	if len(data) > MaxWrite {
		return errors.New("the content is larger than 8 MiB")
	}
	at, err := p.reach(path)
	if err != nil {
		return err
	}
	defer at.close()
	if err := p.judgeWrite(at.path()); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(split(path), gitName):
		return errGit
	case len(at.rest) == 0 || os.IsPathSeparator(path[len(path)-1]):
		return errFolder
	case at.file != nil && !at.file.Mode().IsRegular():
		return errSpecial
	case at.file != nil && at.file.Mode()&0o200 == 0:
		return errors.New("it is read-only")
	}
	for ; len(at.rest) > 1; at.rest = at.rest[1:] {
		if err := at.dir().Mkdir(at.rest[0], 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err := at.dir().Lstat(at.rest[0])
		if err != nil {
			return err
		}
		if err := at.enter(at.rest[0], info); err != nil {
			return err
		}
	}
	return replace(at.dir(), at.rest[0], data, at.file)
}

// replace renames a new file into place, which never writes through a link of either kind.
func replace(dir *os.Root, name string, data []byte, old fs.FileInfo) error {
	temp := ".rulith-" + rand.Text()
	f, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permOf(old))
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && old != nil {
		err = f.Chmod(permOf(old)) // the umask may have taken bits away
	}
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

func permOf(old fs.FileInfo) fs.FileMode {
	if old == nil {
		return 0o666
	}
	return old.Mode().Perm()
}
