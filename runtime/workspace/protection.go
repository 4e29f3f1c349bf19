package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/rulith-dev/rulith/internal/folders"
)

const (
	errOutside   refusal = "leads out of the project"
	errHidden    refusal = "is hidden from commands"
	errProtected refusal = "is protected from commands"
	errGit       refusal = "belongs to git; change it with a git command"
	errHardLink  refusal = "is a hard link to a hidden file"
	errUnsure    refusal = "has other hard links, and the hidden folders are too large to search for them; read it with a command"

	maxSearched = 200_000
)

// spelling is the name by which the policy knows the entry that info describes.
// A disk may answer to others: another letter case or Unicode form, or a short name.
func (p Project) spelling(at *place, name string, info fs.FileInfo) string {
	dir := at.path()
	for _, path := range slices.Concat(p.Policy.Credentials, p.Policy.Hidden, p.Policy.ReadOnly, p.Policy.Reserved, []string{filepath.Join(dir, ".git")}) {
		if rel, err := filepath.Rel(dir, path); err == nil && rel != "." && filepath.IsLocal(rel) {
			known := split(rel)[0]
			if other, err := at.dir().Lstat(known); err == nil && os.SameFile(info, other) {
				return known
			}
		}
	}
	return name
}

// judgeWrite decides on a real path within the project.
func (p Project) judgeWrite(path string) error {
	if slices.ContainsFunc(split(strings.TrimPrefix(path, p.Root)), gitName) {
		return errGit
	}
	// What does not exist yet has no identity, so every spelling of its name is protected.
	alike := func(protected string) bool {
		return folders.Within(protected, p.Root) && folders.Within(fold(path), fold(protected))
	}
	if !p.Policy.CanWrite(path) || slices.ContainsFunc(slices.Concat(p.Policy.Reserved, p.Policy.Hidden), alike) {
		return errProtected
	}
	return nil
}

func gitName(name string) bool { return fold(name) == ".git" || fold(name) == "git~1" }

// fold drops what some disk ignores in a name: case, Unicode form, invisible
// characters (HFS+), and final dots and spaces (Windows).
func fold(path string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, path)
	names := strings.Split(norm.NFC.String(cases.Fold().String(visible)), string(filepath.Separator))
	for i, name := range names {
		names[i] = strings.TrimRight(name, ". ")
	}
	return strings.Join(names, string(filepath.Separator))
}

// judgeOtherNames searches the hidden places for a file that has several names.
// Refusing all such files would refuse what pnpm and uv install.
func (p Project) judgeOtherNames(file fs.FileInfo) error {
	searched := 0
	visit := func(path string, entry fs.DirEntry, err error) error {
		if searched++; searched > maxSearched {
			return errUnsure
		}
		if err == nil && entry.IsDir() && p.Policy.CanRead(path) {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil && os.SameFile(info, file) && !p.Policy.CanRead(path) {
				return errHardLink
			}
		}
		return nil
	}
	for _, root := range slices.Concat(p.Policy.Credentials, p.Policy.Hidden) {
		if err := filepath.WalkDir(root, visit); err != nil {
			return err
		}
	}
	return nil
}
