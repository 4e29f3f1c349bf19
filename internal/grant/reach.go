package grant

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
)

// CommandsCanWrite says whether some Agent's commands could change what path leads to.
func CommandsCanWrite(l folders.Layout, path string) bool { return WritableThrough(l, path) != "" }

// WritableThrough names the folder through which commands could change what
// path leads to, in words, or is "". No command runs in a project while the
// ledger cannot be read, so that leaves only the tool folders.
func WritableThrough(l folders.Layout, path string) string {
	var disk Disk
	if disk.Controls(folders.Real(filepath.Dir(l.Work(folders.DefaultAgent))), path) {
		return "a tool folder"
	}
	grants, _ := List(l)
	for _, g := range grants {
		if disk.Controls(g.Path, path) && g.State() == Intact {
			return "the open project " + g.Path
		}
	}
	return ""
}

// Disk compares places by name and by identity, so that neither a bind mount
// nor another spelling makes one folder look like two. It remembers what it
// has seen: use a new one, the zero value, for each decision.
type Disk struct{ seen map[string]fs.FileInfo }

// lstat is nil for what is not there.
func (d *Disk) lstat(path string) fs.FileInfo {
	info, known := d.seen[path]
	if !known {
		if d.seen == nil {
			d.seen = map[string]fs.FileInfo{}
		}
		info, _ = os.Lstat(path)
		d.seen[path] = info
	}
	return info
}

// Same says whether two real paths name one thing.
func (d *Disk) Same(a, b string) bool {
	return a == b || d.lstat(a) != nil && d.lstat(b) != nil && os.SameFile(d.lstat(a), d.lstat(b))
}

// Within says whether path is dir or lies below it. Both are real, and need not exist.
func (d *Disk) Within(path, dir string) bool {
	for !d.Same(path, dir) {
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
	return true
}

// Controls says whether writing in dir, a real path, could change what path
// leads to. A link that lies there can be turned, wherever it points now.
func (d *Disk) Controls(dir, path string) bool {
	end, links := d.Follow(path)
	return slices.ContainsFunc(append(links, end), func(place string) bool { return d.Within(place, dir) })
}

const maxLinks = 40

// Follow is where an absolute path leads, even if nothing is there yet, and where each link on the way lies.
func (d *Disk) Follow(path string) (end string, links []string) {
	end, rest := folders.Split(path)
	for len(rest) > 0 {
		next := filepath.Join(end, rest[0])
		rest = rest[1:]
		if info := d.lstat(next); info != nil && ondisk.IsLink(info) && len(links) < maxLinks {
			if target, err := os.Readlink(next); err == nil {
				root, names := folders.Split(target)
				if links, rest = append(links, next), append(names, rest...); filepath.IsAbs(target) {
					end = root
				}
				continue
			}
		}
		end = next
	}
	return end, links
}
