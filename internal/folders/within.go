package folders

import (
	"path/filepath"
	"runtime"
	"strings"
)

// Within says whether path is dir or lies below it. It compares names only:
// pass both through Real where links or letter case matter.
func Within(path, dir string) bool {
	// The usual answer, without Rel's cost. Windows compares names without case.
	if runtime.GOOS != "windows" && filepath.IsAbs(dir) && !strings.HasPrefix(filepath.Clean(path), filepath.Clean(dir)) {
		return false
	}
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Real resolves the links in as much of path as exists, and keeps the rest.
// On Windows that includes junctions, short names, letter case and substituted drives;
// on macOS, letter case, Unicode form and the data volume's second name.
func Real(path string) string {
	if surelyReal(path) {
		return path
	}
	if resolved, err := resolveLinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Real(parent), filepath.Base(path))
}

// Split is the top of path's volume, and the names to follow from there. It
// cleans nothing, because what ".." means depends on the links before it.
func Split(path string) (top string, names []string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}
