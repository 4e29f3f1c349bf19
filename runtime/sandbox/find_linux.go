package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
)

const isolationFix = "install your distribution's bubblewrap package, then run `rulith install` again"

func systemFolders() []string {
	return []string{"/usr/bin", "/usr/local/bin", "/bin", "/run/current-system/sw/bin"}
}

// Find is the bwrap to record, or "". One that a command could write is passed over.
func Find(l folders.Layout) string {
	return findBwrap(append(filepath.SplitList(os.Getenv("PATH")), systemFolders()...), func(path string) bool {
		return !grant.CommandsCanWrite(l, path)
	})
}

func findBwrap(dirs []string, safe func(path string) bool) string {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) || !safe(folders.Real(dir)) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, "bwrap")); err == nil && safe(folders.Real(path)) {
			return folders.Real(path)
		}
	}
	return ""
}

// locate is the recorded bwrap, or else one that was installed since. The PATH
// is not asked: it may lead to a folder that commands have written.
func (s Sandbox) locate(p Policy) (string, error) {
	safe := func(path string) bool {
		return !withinAny(path, p.writable()) && !grant.CommandsCanWrite(s.Layout, path)
	}
	if _, err := os.Stat(s.Bwrap); err != nil {
		if found := findBwrap(systemFolders(), safe); found != "" {
			return found, nil
		}
		return "", missingBwrap()
	}
	if bwrap := folders.Real(s.Bwrap); safe(bwrap) {
		return bwrap, nil
	}
	return "", fault.New(fault.Refused, "%s lies in a folder that commands can write", s.Bwrap).Hint("%s", isolationFix)
}
