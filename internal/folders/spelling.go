package folders

import (
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// dataVolume is the second name that macOS gives all of a user's files.
const dataVolume = "/System/Volumes/Data"

// EvalLinks is filepath.EvalSymlinks, with the result Spelled.
func EvalLinks(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", err
	}
	return Spelled(resolved), nil
}

// speller finds the one name of a file on a Mac, whose disks usually answer to
// any letter case and Unicode form. Folding names instead would join two
// folders on a disk that does tell them apart.
type speller struct {
	stored func(path string) string // the last name in path as the disk has it, or ""
	same   func(a, b string) bool
}

func (s speller) spell(name string) string {
	if !path.IsAbs(name) {
		return name
	}
	spelled := "/"
	for part := range strings.SplitSeq(name[1:], "/") {
		// A mount point answers with its volume's name, and a hard link with any of its own.
		if stored := s.stored(path.Join(spelled, part)); strings.EqualFold(norm.NFD.String(stored), norm.NFD.String(part)) {
			part = stored
		}
		spelled = path.Join(spelled, part)
	}
	if short, ok := strings.CutPrefix(spelled, dataVolume+"/"); ok && s.same(spelled, "/"+short) {
		return "/" + short
	}
	return spelled
}
