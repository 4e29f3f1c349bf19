package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
)

// findProgram looks as a shell with the command's folder and PATH would. Linux
// looks from inside the sandbox instead, where other files are visible.
func findProgram(c Command) (string, error) {
	if len(c.Args) == 0 {
		return "", fault.New(fault.Usage, "the command is empty")
	}
	name := c.Args[0]
	var unfit error
	for _, candidate := range programPaths(name, c.Env) {
		if !filepath.IsAbs(candidate) {
			candidate = filepath.Join(c.Dir, candidate)
		}
		// Given a whole path, LookPath only judges the file, and on Windows tries PATHEXT.
		path, err := exec.LookPath(candidate)
		if err == nil {
			return path, nil
		}
		if _, missing := os.Stat(candidate); missing == nil {
			unfit = err
		}
	}
	if unfit != nil {
		return "", fault.New(fault.Refused, "%s cannot be run: %w", name, unfit).Hint("check that it is an executable file")
	}
	return "", programNotFound(name)
}

func programPaths(name string, env []string) (paths []string) {
	if name == "" {
		return nil
	}
	if filepath.Base(name) != name {
		return []string{name}
	}
	search := "/usr/local/bin:/usr/bin:/bin"
	if runtime.GOOS == "windows" {
		search = filepath.Join(os.Getenv("SystemRoot"), "System32")
	}
	for _, entry := range env {
		if key, value, _ := strings.Cut(entry, "="); key == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(key, "PATH") {
			search = value
		}
	}
	for _, dir := range filepath.SplitList(search) {
		if dir != "" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
