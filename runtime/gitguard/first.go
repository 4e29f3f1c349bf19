// Package gitguard keeps a command from making the user's next git run its code.
package gitguard

import (
	"os"
	"path/filepath"
)

// Guard is what a command may not change in a repository.
type Guard struct{ ReadOnly, Pinned, Reserved, Writable []string }

// Finding is something that was set aside.
type Finding struct{ Path, MovedTo, Why string }

func (f Finding) String() string { return f.Path + ": " + f.Why }

// Survey finds the hooks and config of the repository at the project's top.
func Survey(project, _ string) (*Guard, error) {
	g := &Guard{}
	for _, name := range []string{"hooks", "config"} {
		if _, err := os.Lstat(filepath.Join(project, ".git", name)); err == nil {
			g.ReadOnly = append(g.ReadOnly, filepath.Join(project, ".git", name))
		}
	}
	return g, nil
}

// Sweep has nothing to set aside while only mounts are used.
func (g *Guard) Sweep() ([]Finding, error) { return nil, nil }
