// Package hidden knows where an account keeps the secrets that are not
// Rulith's: keys, cloud and registry credentials, keyrings, browser profiles
// and shell history. The sandbox hides them, and no project may hold one.
package hidden

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/settings"
)

// Paths is the real path of each secret, after an Agent's own adjustments. It
// includes those that do not exist yet.
func Paths(userHome string, isolation settings.Isolation, getenv func(string) string) []string {
	known := catalog(runtime.GOOS, userHome, getenv)
	if os.Geteuid() == 0 {
		known = append(known, rootsOwn()...)
	}
	r := resolver{}
	home := r.find(userHome).real
	var paths, allowed []string
	for _, path := range isolation.AllowRead {
		allowed = append(allowed, settings.ExpandPath(path, userHome))
		allowed = append(allowed, folders.Real(allowed[len(allowed)-1]))
	}
	isAllowed := func(path string) bool {
		return slices.ContainsFunc(allowed, func(dir string) bool { return folders.Within(path, dir) })
	}
	for _, path := range known {
		if isAllowed(path) {
			continue
		}
		for _, name := range r.names(path) {
			// DOCKER_CONFIG=$HOME must not take the whole home away.
			if !isAllowed(name) && !folders.Within(home, name) {
				paths = append(paths, name)
			}
		}
	}
	// What the user names wins over both lists.
	for _, path := range isolation.Hide {
		paths = append(paths, r.names(settings.ExpandPath(path, userHome))...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// resolver remembers what it found of each folder, since most entries share
// their parents and most parents do not exist.
type resolver map[string]found

type found struct {
	real string
	info fs.FileInfo // nil if there is nothing
	// awaited is where the path leads through a link whose target is missing, or "".
	awaited string
}

func (r resolver) find(path string) found {
	f, known := r[path]
	if known {
		return f
	}
	f.real = path
	if dir := filepath.Dir(path); dir != path {
		parent := r.find(dir)
		if f.real = filepath.Join(parent.real, filepath.Base(path)); parent.info == nil {
			if parent.awaited != "" {
				f.awaited = filepath.Join(parent.awaited, filepath.Base(path))
			}
			return f
		}
	}
	if f.info, _ = os.Lstat(f.real); f.info != nil && f.info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		f.real = folders.Real(f.real)
		if f.info, _ = os.Stat(f.real); f.info == nil {
			f.awaited = linkTarget(f.real)
		}
	} else if f.info != nil {
		f.real = folders.Spelled(f.real)
	}
	r[path] = f
	return f
}

func linkTarget(link string) string {
	target, err := os.Readlink(link)
	if err != nil {
		return ""
	}
	at, names := folders.Split(target)
	if !filepath.IsAbs(target) {
		at = filepath.Dir(link)
	}
	for _, name := range names {
		if name == ".." {
			// After a link, that is the parent of its target, which may be missing too.
			at, _ = new(grant.Disk).Follow(at)
		}
		at = filepath.Join(at, name)
	}
	return at
}

// maxLinks is as many as Linux follows, and ends a loop.
const maxLinks = 40

// names is where the secret at path really lies, or will.
func (r resolver) names(path string) (names []string) {
	f := r.find(path)
	for f.awaited != "" && len(names) < maxLinks {
		names = append(names, f.real)
		f = r.find(f.awaited)
	}
	switch {
	case f.info == nil, f.info.Mode().IsRegular():
		return append(names, f.real)
	case f.info.IsDir():
		return append(append(names, linkedFiles(f.real)...), f.real)
	}
	// A history that is linked to /dev/null holds nothing, and commands need the device.
	return names
}

// Dotfile managers such as stow leave the folder in place and link each file in it.
func linkedFiles(dir string) []string {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	// Key folders are small. A browser profile or a user's own choice may not be.
	entries, _ := f.ReadDir(256)
	var targets []string
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		target := folders.Real(filepath.Join(dir, entry.Name()))
		if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && !isProgram(info) && !folders.Within(target, dir) {
			targets = append(targets, target)
		}
	}
	return targets
}

// A program that anyone may run, such as a linked plug-in, is not the secret.
// That anyone may read a file says nothing: git checks dotfiles out as 0644.
func isProgram(info fs.FileInfo) bool { return info.Mode().Perm()&0o001 != 0 }
