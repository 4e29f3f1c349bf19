package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/ondisk"
)

const (
	maxPath  = 4096
	maxLinks = 40
)

var (
	errChanged = errors.New("it was replaced while it was being opened; try again")
	errFolder  = errors.New("it is a folder")
	errSpecial = errors.New("it is a pipe, a socket or a device, not a regular file")
)

// place is where a path leads. os.Root alone would follow a link to anywhere
// within the project without saying where, so links are followed here.
type place struct {
	dirs  []*os.Root  // open folders, from the project down
	names []string    // the project's path, then each further folder's name
	rest  []string    // what lies below the last folder: a file's name, or names that do not exist
	file  fs.FileInfo // of rest[0], if it exists
}

func (at *place) dir() *os.Root { return at.dirs[len(at.dirs)-1] }
func (at *place) path() string  { return filepath.Join(slices.Concat(at.names, at.rest)...) }
func (at *place) close()        { at.climbTo(0) }

func (at *place) climbTo(depth int) {
	for _, dir := range at.dirs[depth:] {
		_ = dir.Close()
	}
	at.dirs, at.names = at.dirs[:depth], at.names[:depth]
}

func (at *place) notAFile() error {
	if len(at.rest) == 0 {
		return errFolder
	}
	return fs.ErrNotExist
}

// enter opens the folder that info describes, and nothing that took its name since.
func (at *place) enter(name string, info fs.FileInfo) error {
	dir, err := at.dir().OpenRoot(name + "/.") // the dot keeps a FIFO from being opened
	if err != nil {
		return err
	}
	at.dirs, at.names = append(at.dirs, dir), append(at.names, name)
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(opened, info) {
		return errChanged
	}
	return nil
}

// reach follows path to a place that may be read. The caller closes it.
func (p Project) reach(path string) (*place, error) {
	if len(path) > maxPath {
		return nil, errors.New("the path is longer than 4096 bytes")
	}
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return nil, err
	}
	at := &place{dirs: []*os.Root{root}, names: []string{p.Root}}
	// Even a failure says something about a hidden folder, so the refusal comes first.
	if err = p.walk(at, path); !p.Policy.CanRead(at.path()) {
		err = errHidden
	}
	if err != nil {
		at.close()
		return nil, err
	}
	return at, nil
}

func (p Project) walk(at *place, path string) error {
	todo, err := p.steps(at, path)
	for links := 0; err == nil && len(todo) > 0; {
		name := todo[0]
		todo = todo[1:]
		if name == ".." {
			if len(at.dirs) == 1 {
				return errOutside
			}
			if !p.Policy.CanRead(at.path()) {
				return errHidden
			}
			at.climbTo(len(at.dirs) - 1)
			continue
		}
		info, failed := at.dir().Lstat(name)
		switch {
		case errors.Is(failed, fs.ErrNotExist) && !slices.Contains(todo, ".."):
			at.rest = append([]string{name}, todo...)
			return nil
		case failed != nil:
			return failed
		case ondisk.IsLink(info):
			if links++; links > maxLinks {
				return errors.New("its links form a loop")
			}
			todo, err = p.follow(at, name, todo)
		case info.IsDir():
			err = at.enter(p.spelling(at, name, info), info)
		case len(todo) > 0:
			return errors.New("a file stands where the path needs a folder")
		default:
			at.rest, at.file = []string{p.spelling(at, name, info)}, info
		}
	}
	return err
}

// follow puts a link's target ahead of the steps that are left.
func (p Project) follow(at *place, link string, todo []string) ([]string, error) {
	if !p.Policy.CanRead(filepath.Join(at.path(), link)) {
		return nil, errHidden
	}
	target, err := at.dir().Readlink(link)
	if err != nil {
		return nil, err
	}
	first, err := p.steps(at, target)
	return append(first, todo...), err
}

// steps splits path into names. An absolute one starts again at the project.
func (p Project) steps(at *place, path string) ([]string, error) {
	names := split(path)
	if filepath.IsAbs(path) {
		depth := p.depthIn(path)
		if depth < 0 {
			return nil, errOutside
		}
		at.climbTo(1)
		names = names[depth:]
	} else if path != "" && os.IsPathSeparator(path[0]) {
		return nil, errOutside // on Windows, the top of the current drive
	}
	for _, name := range names {
		if name != ".." && !filepath.IsLocal(name) {
			return nil, errOutside // on Windows, a drive, a stream or a device
		}
	}
	return names, nil
}

// depthIn is how many of an absolute path's names lead to the project, or -1.
// It goes by identity, since people also know a project by a path with a link in it.
func (p Project) depthIn(path string) int {
	root, err := os.Stat(p.Root)
	// Windows would connect to any server that a path names.
	if err != nil || !strings.EqualFold(filepath.VolumeName(path), filepath.VolumeName(p.Root)) {
		return -1
	}
	for end := len(filepath.VolumeName(path)) + 1; end <= len(path); end++ {
		if end == len(path) || os.IsPathSeparator(path[end]) {
			if info, err := os.Stat(path[:end]); err == nil && os.SameFile(info, root) {
				return len(split(path[:end]))
			}
		}
	}
	return -1
}

func split(path string) []string {
	return slices.DeleteFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool { return name == "" || name == "." })
}
