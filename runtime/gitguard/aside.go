package gitguard

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/folders"
)

const asideTag = ".rulith-set-aside-"

// change works on path through an os.Root, so that a command which still runs
// cannot send the change out of the project by swapping in a link.
func (w *walk) change(path string, do func(root *os.Root, name string) error) bool {
	top := w.rootOf(path)
	name, err := filepath.Rel(top, path)
	if err == nil {
		var root *os.Root
		if root, err = os.OpenRoot(top); err == nil {
			defer root.Close()
			err = do(root, name)
		}
	}
	// Either means that another sweep was quicker.
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
		w.problem(path, err)
	}
	return err == nil
}

// unlock gives the owner back the rights to a folder that a command took away.
func (w *walk) unlock(dir string, info fs.FileInfo, need fs.FileMode) {
	switch mode := info.Mode() | 0o700; {
	case info.Mode()&need == need:
	case dir == w.rootOf(dir):
		w.problem(dir, os.Chmod(dir, mode))
	default:
		w.change(dir, func(root *os.Root, name string) error { return root.Chmod(name, mode) })
	}
}

// setAside renames path within its folder, to a name that no command could have taken first.
func (w *walk) setAside(path, why string) bool {
	dir, base := filepath.Dir(path), filepath.Base(path)
	if info, err := os.Lstat(dir); err == nil && w.inReach(dir) {
		w.unlock(dir, info, 0o700)
	}
	aside := strings.ToValidUTF8(base[:min(len(base), 200)], "") + asideTag + strings.ToLower(rand.Text()[:10])
	moved := w.change(path, func(root *os.Root, name string) error {
		return root.Rename(name, filepath.Join(filepath.Dir(name), aside))
	})
	maps.DeleteFunc(w.folders, func(known string, _ fs.FileInfo) bool { return folders.Within(known, path) })
	if moved {
		w.findings = append(w.findings, Finding{Path: path, MovedTo: filepath.Join(dir, aside), Why: why})
	}
	return moved
}

// swapped sets aside a new link, or what took a link's place, and puts the old link back.
func (w *walk) swapped(path string) (info fs.FileInfo, target string) {
	target = w.Before[path].Link
	if target == "" {
		w.setAside(path, "it is a new link where git looks for hooks or settings")
		return nil, ""
	}
	if w.setAside(path, "it replaced a link that git follows (the link is back)") {
		w.change(path, func(root *os.Root, name string) error { return root.Symlink(target, name) })
	}
	info, _ = os.Lstat(path)
	return info, target
}

func (w *walk) create(path, text string) {
	w.change(path, func(root *os.Root, name string) error {
		f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = f.WriteString(text)
		return errors.Join(err, f.Close())
	})
}
