// Package gitguard keeps a command from making the user's next `git` run its code.
//
// Survey names, before a command, the hooks and config files that a sandbox
// must hold still. A mount cannot hold a link or a name that does not exist,
// so Sweep takes the same walk afterwards and renames aside what was planted.
// Nothing is ever deleted. Neither runs git, walks the project's files, or
// waits on anything that the repository holds.
package gitguard

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
)

// Guard is a project's repository before a command. It survives a trip through JSON.
type Guard struct {
	// These four are real paths: absolute, and with no link in them.
	ReadOnly []string `json:"readOnly,omitempty"` // exist, within the project or Writable
	Pinned   []string `json:"pinned,omitempty"`   // folders that may not be renamed or replaced
	Reserved []string `json:"reserved,omitempty"` // do not exist, and must not come to
	Writable []string `json:"writable,omitempty"` // outside the project: what a linked worktree needs to commit

	// The rest is for Sweep.
	Project   string            `json:"project"`
	Home      string            `json:"home"`
	Configs   []string          `json:"configs,omitempty"`   // the user's and the system's
	Outer     string            `json:"outer,omitempty"`     // the checkout that the project is a part of
	Checkouts []string          `json:"checkouts,omitempty"` // folders that had a .git
	Scripts   []string          `json:"scripts,omitempty"`   // what hooks are links to
	Before    map[string]Mark   `json:"before,omitempty"`
	Indexes   map[string]string `json:"indexes,omitempty"` // the revision of each
}

// Mark is what stood at a guarded path. It holds no config value, since one may be a secret.
type Mark struct {
	Link  string   `json:"link,omitempty"`  // a link's target
	Stamp string   `json:"stamp,omitempty"` // a file's digest, or a folder's identity
	Risks []string `json:"risks,omitempty"` // digests of a config's entries that can run code
}

// Finding is one thing that Sweep set aside.
type Finding struct {
	Path    string `json:"path"`
	MovedTo string `json:"movedTo"`
	Why     string `json:"why"`
}

func (f Finding) String() string {
	return printable.Line(fmt.Sprintf("set aside %s: %s; if you trust it, restore it by moving %s back in its place", f.Path, f.Why, f.MovedTo))
}

// Survey says what must be guarded in project. It changes nothing.
func Survey(project, userHome string) (*Guard, error) {
	g := &Guard{Project: folders.Real(project), Home: userHome, Configs: sharedConfigs(userHome), Before: map[string]Mark{}, Indexes: map[string]string{}}
	g.Writable = commitFolders(g.Project)
	g.Outer = outerCheckout(g.Project)
	if problems := newWalk(g, false).run(); len(problems) > 0 {
		return nil, fault.New(fault.Refused, "the git repository in %s cannot be guarded", project).
			Detail(problems...).Hint("mend what is named, or move it out of the way")
	}
	return g, nil
}

// Sweep sets aside what was planted since Survey. It may be repeated, and run
// beside another Sweep. The findings hold even when there is an error too.
func (g *Guard) Sweep() ([]Finding, error) {
	w := newWalk(g, true)
	if problems := w.run(); len(problems) > 0 {
		return w.findings, fault.New(fault.Failed, "the git repository in %s could not be checked after a command", g.Project).
			Detail(problems...).Hint("mend or remove what is named before you run git there")
	}
	return w.findings, nil
}

// sharedConfigs are the files that git may read for every repository.
func sharedConfigs(home string) []string {
	paths := []string{
		"/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig",
		filepath.Join(home, ".gitconfig"), filepath.Join(home, ".config", "git", "config"),
		os.Getenv("GIT_CONFIG_SYSTEM"), os.Getenv("GIT_CONFIG_GLOBAL"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "."), "git", "config"),
		filepath.Join(cmp.Or(os.Getenv("ProgramFiles"), "."), "Git", "etc", "gitconfig"),
	}
	var absolute []string
	for _, path := range paths {
		if filepath.IsAbs(path) {
			absolute = append(absolute, path)
		}
	}
	return absolute
}
