package release

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"runtime"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

// found is a regular file as it was read.
type found struct {
	name       string
	size       int64
	sum        [sha256.Size]byte
	executable bool
}

// problem is one cause of a refusal: a word such as "changed", and its file.
type problem struct{ kind, name, note string }

func (p problem) String() string {
	if p.note == "" {
		return fmt.Sprintf("%-9s %s", p.kind, p.name)
	}
	return fmt.Sprintf("%-9s %s (%s)", p.kind, p.name, p.note)
}

// contents is what a source was seen to hold, apart from the manifest and its signature.
type contents struct {
	top      string // "package/", or "" without a top folder; the names below do not carry it
	files    []*found
	problems []problem
}

// statesMode says whether entry speaks about the executable bit. A manifest
// leaves a false one out, so an entry with a size means "not executable", and
// one with a digest alone, as npm's are, leaves the bit as it comes.
func statesMode(entry manifest.File) bool { return entry.Executable || entry.Size != nil }

func (f *found) shouldExecute(entry manifest.File) bool {
	if statesMode(entry) {
		return entry.Executable
	}
	return f.executable
}

func (f *found) matches(entry manifest.File) bool {
	var digest [2 * sha256.Size]byte
	hex.Encode(digest[:], f.sum[:])
	return string(digest[:]) == entry.SHA256 && (entry.Size == nil || *entry.Size == f.size)
}

// compareModes is for installed releases. A source's bits are not judged,
// because zip and some file systems lose them; staging sets the listed ones.
func (c *contents) compareModes(m *manifest.Manifest) {
	if runtime.GOOS == "windows" {
		return
	}
	for _, f := range c.files {
		switch want := f.shouldExecute(m.Files[f.name]); {
		case want && !f.executable:
			c.problems = append(c.problems, problem{"changed", f.name, "no longer executable"})
		case !want && f.executable:
			c.problems = append(c.problems, problem{"changed", f.name, "made executable"})
		}
	}
}

// match succeeds only if the files are exactly those that m lists.
func (c *contents) match(m *manifest.Manifest) error {
	present := 0
	for _, f := range c.files {
		entry, listed := m.Files[f.name]
		switch {
		case !listed:
			c.problems = append(c.problems, problem{kind: "unlisted", name: f.name})
		case !f.matches(entry):
			c.problems = append(c.problems, problem{kind: "changed", name: f.name})
		default:
			present++
		}
	}
	if present == len(m.Files) && len(c.problems) == 0 {
		return nil
	}
	seen := make(map[string]bool, len(c.files))
	for _, f := range c.files {
		seen[f.name] = true
	}
	for _, p := range c.problems {
		seen[p.name] = true
	}
	for name := range m.Files {
		if !seen[name] {
			c.problems = append(c.problems, problem{kind: "missing", name: name})
		}
	}
	return c.explain(fault.New(fault.Unverified, "%s does not match its manifest", title(m)))
}

// explain adds every problem to a refusal, in a stable order.
func (c *contents) explain(refusal *fault.Error) *fault.Error {
	slices.SortFunc(c.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), cmp.Compare(a.note, b.note))
	})
	for _, p := range slices.Compact(c.problems) {
		refusal = refusal.Detail(p.String())
	}
	return refusal
}

// irregular names something that is neither a regular file nor a folder.
func irregular(name string, mode fs.FileMode) problem {
	kind := "special"
	switch {
	case mode&fs.ModeSymlink != 0:
		kind = "link"
	case mode&fs.ModeDevice != 0:
		kind = "device"
	case mode&fs.ModeNamedPipe != 0:
		kind = "pipe"
	case mode&fs.ModeSocket != 0:
		kind = "socket"
	}
	return problem{kind, name, "a release holds only regular files"}
}
