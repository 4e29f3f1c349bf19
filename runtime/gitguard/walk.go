package gitguard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
)

// walk visits all that git would read. A survey records each thing in the
// Guard; a sweep compares it with that record, and leaves the Guard as it is.
type walk struct {
	*Guard
	sweeping bool

	shared  []entry // from the user's and the system's config
	folders map[string]fs.FileInfo
	configs map[string][]entry
	repos   map[string][]entry
	visited map[string]bool
	steps   int

	findings []Finding
	problems []string
}

func newWalk(g *Guard, sweeping bool) *walk {
	return &walk{
		Guard: g, sweeping: sweeping,
		folders: map[string]fs.FileInfo{}, configs: map[string][]entry{}, repos: map[string][]entry{}, visited: map[string]bool{},
	}
}

func (w *walk) problem(path string, err error) {
	if err == nil || len(w.problems) >= 10 {
		return
	}
	w.problems = add(w.problems, fmt.Sprintf("%s: %v", path, fault.Bare(err)))
}

func add(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// first is true once for each job and path, which ends cycles.
func (w *walk) first(job, path string) bool {
	seen := w.visited[job+path]
	w.visited[job+path] = true
	return !seen
}

// rootOf is the folder through which a command can write path, or "".
func (w *walk) rootOf(path string) string {
	if w.inProject(path) {
		return w.Project
	}
	for _, root := range w.Writable {
		if folders.Within(path, root) {
			return root
		}
	}
	return ""
}

func (w *walk) inProject(path string) bool { return path != "" && folders.Within(path, w.Project) }
func (w *walk) inReach(path string) bool   { return w.rootOf(path) != "" }

func (w *walk) freeze(path string, mark Mark) {
	w.Before[path] = mark
	w.ReadOnly = add(w.ReadOnly, path)
}

func (w *walk) reserve(path string) {
	if !w.sweeping && w.inReach(path) {
		w.Reserved = add(w.Reserved, path)
	}
}

// follow resolves path one name at a time, guarding each link on the way. The
// info is nil if nothing is there.
func (w *walk) follow(path string) (string, fs.FileInfo) {
	at, names := folders.Split(path)
	var info fs.FileInfo
	for links := 0; len(names) > 0; {
		next := filepath.Join(at, names[0])
		names = names[1:]
		var target string
		if info, target = w.step(next); info == nil {
			return filepath.Join(next, filepath.Join(names...)), nil
		}
		if target == "" {
			at = next
			continue
		}
		if links++; links > maxLinks {
			return "", nil
		}
		var more []string
		at, more = folders.Split(from(at, target))
		names = append(more, names...)
	}
	return at, info
}

// step looks at one name in a real folder. The target is "" unless it is a link.
func (w *walk) step(path string) (info fs.FileInfo, target string) {
	if info, known := w.folders[path]; known {
		return info, ""
	}
	if w.steps++; w.steps > maxSteps {
		w.problem(w.Project, errors.New("its repository has too many hooks, includes, worktrees or submodules"))
		return nil, ""
	}
	info, err := os.Lstat(path)
	if err != nil {
		if !absent(err) && w.inReach(path) {
			w.problem(path, err)
		}
		return nil, ""
	}
	if ondisk.IsLink(info) {
		if target, err = os.Readlink(path); err != nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, ""
		}
	}
	switch {
	case !w.inReach(path):
	case !w.sweeping && target != "":
		w.Before[path] = Mark{Link: target}
	case w.sweeping && target != w.Before[path].Link:
		return w.swapped(path)
	case w.sweeping && info.IsDir():
		w.unlock(path, info, 0o500)
	}
	if info.IsDir() {
		w.folders[path] = info
	}
	return info, target
}

// subfolders lists the folders in path, and the links that may lead to one.
func (w *walk) subfolders(path string) (paths []string) {
	dir, info := w.follow(path)
	if info == nil || !info.IsDir() || !w.inReach(dir) || !w.first("list", dir) {
		return nil
	}
	entries, err := readDir(dir)
	if w.sweeping && errors.Is(err, errCrowded) {
		w.setAside(dir, err.Error())
	} else if !absent(err) {
		w.problem(dir, err)
	}
	for _, e := range entries {
		if strings.Contains(e.Name(), asideTag) {
			continue
		}
		if sub, info := w.follow(filepath.Join(dir, e.Name())); info != nil && info.IsDir() {
			paths = append(paths, sub)
		}
	}
	return paths
}

// hold guards a file that must stay as it is, and says whether it is still there.
func (w *walk) hold(file string, info fs.FileInfo, why string) bool {
	switch {
	case info == nil:
		w.reserve(file)
		return false
	case !w.inReach(file):
	case !w.sweeping:
		w.freeze(file, Mark{Stamp: stamp(file, info)})
	case w.Before[file].Stamp != stamp(file, info):
		w.setAside(file, why)
		return false
	}
	return true
}

// isNew says whether a sweep meets a path that the survey did not.
func (w *walk) isNew(path string) bool {
	_, known := w.Before[path]
	return w.sweeping && !known
}
