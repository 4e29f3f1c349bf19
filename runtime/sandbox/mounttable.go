package sandbox

import (
	"path"
	"slices"
	"strings"
)

// mountTable is the host's mounts, in the order of /proc/self/mountinfo.
type mountTable []mounted

type mounted struct {
	id, parent string
	device     string // the same for every mount of one file system
	root       string // which part of that file system is mounted
	point      string // and where
	kind       string
}

func parseMountTable(mountinfo string) (table mountTable) {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		kind, _, _ := strings.Cut(after, " ")
		if f := strings.Split(before, " "); len(f) >= 5 {
			table = append(table, mounted{f[0], f[1], f[2], unescape(f[3]), unescape(f[4]), kind})
		}
	}
	return table.visible()
}

// visible drops each mount that another has been laid over.
func (t mountTable) visible() (seen mountTable) {
	byID := make(map[string]mounted, len(t))
	children := map[string][]mounted{}
	for _, m := range t {
		byID[m.id] = m
		children[m.parent] = append(children[m.parent], m)
	}
	// covered says whether a mount on parent, other than by, lies at or above point.
	covered := func(parent, by, point string) bool {
		for _, other := range children[parent] {
			if _, above := below(point, other.point); above && other.id != by && other.id != parent {
				return true
			}
		}
		return false
	}
	for _, m := range t {
		hidden := covered(m.id, m.id, m.point)
		for at, steps := m, 0; !hidden && at.id != "" && steps < len(t); at, steps = byID[at.parent], steps+1 {
			hidden = covered(at.parent, at.id, at.point)
		}
		if !hidden {
			seen = append(seen, m)
		}
	}
	return seen
}

// holder is the mount on which name lies.
func (t mountTable) holder(name string) (best mounted) {
	for _, m := range t {
		if _, ok := below(name, m.point); ok && len(m.point) >= len(best.point) {
			best = m
		}
	}
	return best
}

// everyName is the names of those of paths that exist.
func (t mountTable) everyName(paths []string, stat func(string) (dir, ok bool)) (names []string) {
	for _, name := range paths {
		if _, exists := stat(name); exists {
			names = append(names, t.names(name)...)
		}
	}
	return names
}

// names is name, and then each other place that shows it, a part of it, or what is mounted within it.
func (t mountTable) names(name string) []string {
	names := append([]string{name}, t.aliases(name)...)
	for _, m := range t {
		if rest, ok := below(m.point, name); ok && rest != "" && m.kind != "devtmpfs" {
			names = append(names, t.aliases(m.point)...)
		}
	}
	return names
}

// aliases is each other place that shows name, or a part of it.
func (t mountTable) aliases(name string) []string {
	return slices.Concat(t.elsewhere(name))
}

// elsewhere is the other names of name itself, and the mounts of what lies within it.
func (t mountTable) elsewhere(name string) (twins, parts []string) {
	own := t.holder(name)
	rest, _ := below(name, own.point)
	inFileSystem := path.Join(own.root, rest)
	for _, m := range t {
		if m.device != own.device || m.id == own.id {
			continue
		}
		if rest, ok := below(inFileSystem, m.root); ok {
			if twin := path.Join(m.point, rest); t.holder(twin).id == m.id {
				twins = append(twins, twin)
			}
		} else if _, ok := below(m.root, inFileSystem); ok {
			parts = append(parts, m.point)
		}
	}
	return twins, parts
}

// otherProcs is where the host's processes show, besides /proc.
func (t mountTable) otherProcs() (points []string) {
	for _, m := range t {
		if _, usual := below(m.point, "/proc"); m.kind == "proc" && !usual {
			points = append(points, m.point)
		}
	}
	return points
}

// below is the rest of name after dir, if name is dir or lies in it.
func below(name, dir string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return rest, ok && (rest == "" || rest[0] == '/')
}

// boundSockets is the paths in the text of /proc/net/unix.
func boundSockets(table string) (paths []string) {
	for line := range strings.Lines(table) {
		// No field before the path holds a slash, and an abstract name starts with @.
		if head, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok && !strings.Contains(head, "@") {
			paths = append(paths, "/"+name)
		}
	}
	return paths
}
