package manifest

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	maxPathBytes = 1024 // PATH_MAX on macOS
	maxNameBytes = 255
)

// CheckPath refuses a path that leaves the release, or that Linux, macOS or
// Windows could not store as it is written. The error begins with the path.
func CheckPath(p string) error {
	if why := pathFault(p); why != "" {
		return fmt.Errorf("%.200s: %s", p, why)
	}
	return nil
}

func pathFault(p string) string {
	switch {
	case p == "":
		return "the path is empty"
	case len(p) > maxPathBytes:
		return fmt.Sprintf("the path is longer than the limit of %d bytes", maxPathBytes)
	case p[0] == '/':
		return "an absolute path escapes the release"
	case !utf8.ValidString(p):
		return "the path is not UTF-8"
	}
	for name := range strings.SplitSeq(p, "/") {
		if why := nameFault(name); why != "" {
			return why
		}
	}
	return ""
}

func nameFault(name string) string {
	switch {
	case name == "..":
		return `".." escapes the release`
	case name == "" || name == ".":
		return `the path has an empty or "." part`
	case len(name) > maxNameBytes:
		return fmt.Sprintf("a name is longer than the limit of %d bytes", maxNameBytes)
	case name[len(name)-1] == '.' || name[len(name)-1] == ' ':
		return "a name that ends in a dot or a space is illegal on Windows"
	case isDevice(name):
		return fmt.Sprintf("the device name %q is illegal on Windows", name)
	}
	for _, r := range name {
		switch r {
		case '<', '>', ':', '"', '\\', '|', '?', '*':
			return fmt.Sprintf("the character %c is illegal on Windows", r)
		}
		if unicode.IsControl(r) {
			return fmt.Sprintf("the control character %U is illegal in a name", r)
		}
	}
	return ""
}

// isDevice reports whether Windows takes name for a device, as it does whatever the extension.
func isDevice(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	stem = strings.TrimRight(stem, " ")
	if len(stem) < len("NUL") || len(stem) > len("CONOUT$") {
		return false
	}
	switch stem = strings.ToLower(stem); stem {
	case "con", "prn", "aux", "nul", "conin$", "conout$":
		return true
	}
	if !strings.HasPrefix(stem, "com") && !strings.HasPrefix(stem, "lpt") {
		return false
	}
	port := stem[3:]
	return utf8.RuneCountInString(port) == 1 && strings.ContainsAny(port, "123456789¹²³")
}

// Names is a set of file paths that can all exist at once on every file system.
// The zero value is empty.
type Names struct {
	taken map[string]claim // by folded path

	folders, folderBytes int
}

// Folders is how many folders the paths imply, and the length of all their paths.
func (n *Names) Folders() (count, length int) { return n.folders, n.folderBytes }

type claim struct {
	path   string
	folder bool
}

// ReservedNames is a set that holds only the manifest and its signature,
// with room for about so many more.
func ReservedNames(room int) *Names {
	taken := make(map[string]claim, room)
	taken[FileName], taken[BundleName] = claim{path: FileName}, claim{path: BundleName}
	return &Names{taken: taken}
}

// Add checks a file's path, alone and against those added before it. A path
// that is refused leaves the set as it was.
func (n *Names) Add(p string) error {
	if err := CheckPath(p); err != nil {
		return err
	}
	if n.taken == nil {
		n.taken = map[string]claim{}
	}
	return n.claim(p, claim{path: p})
}

// claim takes one name on the way to file, after the folders above it.
func (n *Names) claim(file string, want claim) error {
	key := fold(want.path)
	held, taken := n.taken[key]
	switch {
	case !taken:
	case held.path != want.path:
		return fmt.Errorf("%s: collides with %s where letter case or Unicode form is ignored", file, held.path)
	case held.folder != want.folder:
		return fmt.Errorf("%s: %s is both a file and a folder", file, held.path)
	case want.folder:
		return nil
	default:
		return fmt.Errorf("%s: duplicate file", file)
	}
	if slash := strings.LastIndexByte(want.path, '/'); slash >= 0 {
		if err := n.claim(file, claim{path: want.path[:slash], folder: true}); err != nil {
			return err
		}
	}
	if n.taken[key] = want; want.folder {
		n.folders++
		n.folderBytes += len(want.path)
	}
	return nil
}

// fold gives one spelling to the paths that some file system takes for the
// same: NTFS compares upper case, APFS folds case and ignores normalisation.
func fold(p string) string {
	for i := range len(p) {
		if p[i] >= utf8.RuneSelf {
			return norm.NFD.String(cases.Fold().String(strings.ToUpper(norm.NFD.String(p))))
		}
	}
	return strings.ToLower(p)
}
