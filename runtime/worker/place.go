package worker

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/runtime/project"
)

// projectSchema describes the argument that place takes.
const projectSchema = `"project":{"type":"string","description":"An open project, or a folder in one. By default the project that holds the caller's folder, or the only one."}`

var errNoProject = errors.New("no project is open")

// place chooses the call's project, and returns the folder in it where the call works.
func (w *worker) place(c *call, named string) (dir string, err error) {
	if c.project, dir, err = project.Choose(w.layout, w.agent, named, c.folder); err == nil {
		return dir, nil
	}
	open, listErr := project.List(w.layout, w.agent)
	if listErr != nil || fault.CodeOf(err) != fault.Refused {
		return "", err
	}
	if len(open) == 0 {
		return "", fault.New(fault.Refused, "refused: %w for Agent %s", errNoProject, w.agent).
			Hint("run %s", w.commandLine("project open DIR"))
	}
	var all, fitting []string
	for _, p := range open {
		all = append(all, p.Path)
		if p.State == grant.Intact && (named == "" || named == filepath.Base(p.Path)) {
			fitting = append(fitting, p.Path)
		}
	}
	if len(fitting) == 1 && !isFolder(c.folder, named) {
		c.project = fitting[0]
		return c.project, nil
	}
	return "", fault.New(fault.Refused, "refused: %s", fault.From(err).Cause()).
		Hint(`work in an open project (%s), or run %s`, strings.Join(all, ", "), w.commandLine("project open DIR"))
}

// isFolder says whether a bare name means something in the caller's folder,
// and so cannot stand for a project of that name elsewhere.
func isFolder(cwd, named string) bool {
	if named == "" {
		return false
	}
	info, err := os.Stat(filepath.Join(cwd, named))
	return err == nil && info.IsDir()
}

// projectHolding is the deepest open project that holds an absolute path, or "".
func (w *worker) projectHolding(path string) (root string) {
	open, _ := project.List(w.layout, w.agent) // place reports the failure
	path = folders.Real(path)
	for _, p := range open {
		if p.State == grant.Intact && folders.Within(path, p.Path) && len(p.Path) > len(root) {
			root = p.Path
		}
	}
	return root
}
