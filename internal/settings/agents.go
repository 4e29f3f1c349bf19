package settings

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/protect"
)

// Agents names every Agent, the default one first. Another exists once its
// folder holds a local.json.
func Agents(l folders.Layout) ([]string, error) {
	names := []string{folders.DefaultAgent}
	entries, err := os.ReadDir(l.Agents())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return names, err
	}
	for _, entry := range entries {
		if entry.Name() != folders.DefaultAgent && CheckAgent(l, entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// CheckAgent is exit 2 unless an Agent of that name exists.
func CheckAgent(l folders.Layout, name string) error {
	if err := CheckName(name); err != nil || name == folders.DefaultAgent {
		return err
	}
	if !ondisk.Exists(l.Settings(name)) {
		return fault.New(fault.Usage, "there is no Agent named %q", name).
			Hint("see `rulith agent list`, or make it with `rulith agent add %s`", name)
	}
	return nil
}

// CheckName is exit 2 unless name can be a folder's on every system.
func CheckName(name string) error {
	const first = "abcdefghijklmnopqrstuvwxyz0123456789"
	if name == "" || len(name) > 32 || !strings.Contains(first, name[:1]) || strings.Trim(name, first+"-_") != "" {
		return fault.New(fault.Usage, "%q cannot be an Agent's name", name).
			Hint("use up to 32 lower-case letters, digits, - and _, starting with a letter or digit")
	}
	numbered := len(name) == 4 && (name[:3] == "com" || name[:3] == "lpt") && name[3] >= '0' && name[3] <= '9'
	if numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, name) {
		return fault.New(fault.Usage, "%q cannot be an Agent's name, because Windows keeps it for a device", name).
			Hint("choose another name")
	}
	return nil
}

// CommandFor is the command of these words for one Agent, in backquotes, as a hint gives it.
func CommandFor(agent string, words ...string) string {
	if agent != folders.DefaultAgent {
		words = append(slices.Clip(words), "--agent", agent)
	}
	return "`rulith " + strings.Join(words, " ") + "`"
}

// Create writes blank settings at path, unless there is a file.
func Create(path string) (created bool, err error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := protect.MakeDir(filepath.Dir(path)); err != nil {
		return false, err
	}
	if err := atomicfile.Write(path, []byte(blank), 0o600); err != nil {
		return false, err
	}
	return true, nil
}
