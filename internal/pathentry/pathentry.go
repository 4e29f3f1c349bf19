// Package pathentry makes `rulith` a command: a link in a folder for programs,
// and a marked block in the shell's profile when that folder is not on the
// PATH; on Windows, an entry in the PATH that the registry keeps.
// It replaces nobody's file, and takes back exactly what it added.
package pathentry

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
)

// Link is where the link to l.Binary() belongs.
func Link(l folders.Layout) string {
	if l.IsSystem {
		return "/usr/local/bin/rulith"
	}
	return filepath.Join(l.User, ".local", "bin", "rulith")
}

// Points says whether link is a link to target.
func Points(link, target string) bool {
	got, err := os.Readlink(link)
	return err == nil && got == target
}

// Unlink removes link, unless it has become somebody else's.
func Unlink(link, target string) error {
	if !Points(link, target) {
		return nil
	}
	return os.Remove(link)
}

// OnPath says whether the PATH lists dir, under any name.
func OnPath(dir string, getenv func(string) string) bool {
	return slices.ContainsFunc(filepath.SplitList(getenv("PATH")), func(entry string) bool {
		return filepath.IsAbs(entry) && folders.Real(entry) == folders.Real(dir)
	})
}

// Check says whether typing `rulith` runs the installed program.
func Check(l folders.Layout, getenv func(string) string) check.Result {
	warn := func(detail, fix string) check.Result {
		return check.Result{ID: "path", Status: check.Warn, Detail: detail, Fix: fix}
	}
	first := firstOnPath(getenv)
	switch {
	case first != "" && folders.Real(first) == folders.Real(l.Binary()):
		return check.Result{ID: "path", Status: check.OK, Detail: "`rulith` is " + first}
	case first != "" && isFromNpm(first):
		return warn(fmt.Sprintf("npm's rulith at %s shadows this one", first),
			fmt.Sprintf("run `npm uninstall -g rulith`, or call this one as %s", printable.Word(l.Binary())))
	case first != "":
		return warn(fmt.Sprintf("another rulith at %s shadows this one", first),
			fmt.Sprintf("remove it, or call this one as %s", printable.Word(l.Binary())))
	}
	return warn(whyNotFound(l, getenv))
}

func firstOnPath(getenv func(string) string) string {
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "rulith")); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

func isFromNpm(program string) bool {
	// On Windows npm writes a script beside its node_modules, in place of a link into it.
	_, err := os.Stat(filepath.Join(filepath.Dir(program), "node_modules", "rulith"))
	return err == nil || strings.Contains(filepath.ToSlash(folders.Real(program)), "/node_modules/")
}
