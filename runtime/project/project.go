// Package project decides which folders an Agent's commands may write. It
// promises that no open project gives a command a way to the credentials: not
// to Rulith's folders, and not to anything that runs with what is in them.
// That is checked when a project is opened, and again before every command.
package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/gitguard"
)

// Project is a folder that was opened for an Agent.
type Project struct {
	Path       string      `json:"path"`
	Agent      string      `json:"agent"`
	State      grant.State `json:"state"`
	SharedWith []string    `json:"sharedWith,omitempty"` // the other Agents that have it open
	// Left is what may still be labelled after a revoke on Windows, because it could not be found.
	Left []string `json:"leftLabelled,omitempty"`
}

// Trouble says what became of the folder, or is "".
func (p Project) Trouble() string {
	switch p.State {
	case grant.Missing:
		return "was moved or deleted"
	case grant.Replaced:
		return "is no longer the folder that was opened"
	case grant.Unreachable:
		return "cannot be reached"
	case grant.Intact:
	}
	return ""
}

// Warnings says how to remove each label that a revoke had to leave.
func (p Project) Warnings() (lines []string) {
	for _, path := range p.Left {
		lines = append(lines, grant.LeftAdvice(path))
	}
	return lines
}

func describe(g grant.Grant, all []grant.Grant) Project {
	p := Project{Path: g.Path, Agent: g.Agent, State: g.State(), Left: g.Left}
	for _, other := range all {
		if other.Path == g.Path && other.Agent != g.Agent && other.State() == p.State {
			p.SharedWith = append(p.SharedWith, other.Agent)
		}
	}
	return p
}

// List is an Agent's projects, oldest first.
func List(l folders.Layout, agent string) ([]Project, error) {
	all, err := grant.List(l)
	projects := []Project{}
	for _, g := range all {
		if g.Agent == agent {
			projects = append(projects, describe(g, all))
		}
	}
	return projects, err
}

// Open lets an Agent's commands write the folder named, and says whether that is new.
func Open(ctx context.Context, l folders.Layout, r *installed.Record, agent, named string) (p Project, added bool, err error) {
	root, err := realFolder(named)
	if err != nil {
		return p, false, err
	}
	added, err = grant.Give(ctx, l, agent, root, func() (grant.Git, error) {
		if err := mayOpen(l, r, agent, root); err != nil || !grant.UsesLabels {
			return grant.Git{}, err
		}
		git, err := gitguard.Survey(root, l.User)
		if err != nil {
			return grant.Git{}, err
		}
		return grant.Git{Guarded: git.ReadOnly, Writable: git.Writable}, nil
	})
	if err != nil {
		return p, false, err
	}
	p, err = find(l, agent, root)
	return p, added, err
}

func mayOpen(l folders.Layout, r *installed.Record, agent, root string) error {
	if err := settings.CheckAgent(l, agent); err != nil {
		return err
	}
	s, err := settings.Load(l.Settings(agent))
	if err != nil {
		return err
	}
	why, err := objectionToOpening(l, r, s.Isolation, root)
	if why != "" {
		return fault.New(fault.Unprotected, "%s may not be a project: it %s", root, why).
			Hint("open a folder that holds only the work, such as one repository")
	}
	return err
}

// Revoke takes back the project named, even one that is no longer there. If that
// fails half way, the project is returned with the error.
func Revoke(ctx context.Context, l folders.Layout, agent, named string) (Project, error) {
	path, err := filepath.Abs(named)
	if err != nil {
		return Project{}, err
	}
	projects, err := List(l, agent)
	if err != nil {
		return Project{}, err
	}
	// A link that has taken a project's name means that project, not the one that it leads to.
	for _, name := range []string{path, filepath.Join(folders.Real(filepath.Dir(path)), filepath.Base(path)), folders.Real(path)} {
		if i := slices.IndexFunc(projects, func(p Project) bool { return samePath(p.Path, name) }); i >= 0 {
			taken, err := grant.Take(ctx, l, func(g grant.Grant) bool { return g.Agent == agent && g.Path == projects[i].Path })
			for _, g := range taken {
				projects[i].Left = g.Left
			}
			return projects[i], err
		}
	}
	failure := fault.New(fault.Usage, "%s is not an open project of Agent %s", path, agent)
	if outer, ok := deepest(projects, folders.Real(path)); ok {
		return Project{}, failure.Hint("it lies in one: run %s", commandFor("revoke", agent, outer.Path))
	}
	return Project{}, failure.Hint("see %s", settings.CommandFor(agent, "project list"))
}

// samePath minds letter case only where the system does.
func samePath(a, b string) bool { return folders.Within(a, b) && folders.Within(b, a) }

// RevokeAll takes back every project of an Agent.
func RevokeAll(ctx context.Context, l folders.Layout, agent string) ([]Project, error) {
	taken, err := grant.Take(ctx, l, func(g grant.Grant) bool { return g.Agent == agent })
	left, listErr := grant.List(l)
	projects := []Project{}
	for _, g := range taken {
		projects = append(projects, describe(g, left))
	}
	if err == nil {
		err = listErr
	}
	return projects, err
}

// Choose is the project in which a command runs, and the folder in which it
// starts, as real paths. named is any folder in an open project; without it,
// the project is the deepest that holds cwd.
func Choose(l folders.Layout, agent, named, cwd string) (root, dir string, err error) {
	if err := settings.CheckAgent(l, agent); err != nil {
		return "", "", err
	}
	projects, err := List(l, agent)
	if err != nil {
		return "", "", err
	}
	if cwd != "" {
		cwd = folders.Real(cwd)
	}
	dir = cwd
	if named != "" {
		if !filepath.IsAbs(named) {
			named = filepath.Join(cwd, named)
		}
		if dir, err = realFolder(named); err != nil {
			return "", "", fault.New(fault.Refused, "%w", err)
		}
	}
	p, ok := deepest(projects, dir)
	if !ok {
		return "", "", outsideProjects(l, agent, dir)
	}
	if folders.Within(cwd, dir) {
		dir = cwd
	}
	return p.Path, dir, nil
}

// outsideProjects does not advise opening a folder such as the home, which Open would refuse.
func outsideProjects(l folders.Layout, agent, dir string) error {
	refusal := fault.New(fault.Refused, "%s is not in an open project of Agent %s", dir, agent)
	if fault.CodeOf(mayOpen(l, new(installed.Record), agent, dir)) == fault.Unprotected {
		return refusal.Hint("change to the folder that holds the work and run %s, or name an open project with --project", commandFor("open", agent, "."))
	}
	return refusal.Hint("run %s, or name an open project with --project", commandFor("open", agent, dir))
}

// deepest prefers an intact project, so that a stale one within it blocks nothing.
func deepest(projects []Project, path string) (best Project, found bool) {
	for _, p := range projects {
		intact, bestIntact := p.State == grant.Intact, best.State == grant.Intact
		if folders.Within(path, p.Path) && (intact && !bestIntact || intact == bestIntact && len(p.Path) > len(best.Path)) {
			best, found = p, true
		}
	}
	return best, found
}

// Granted is an error unless the ledger gives root to the Agent.
func Granted(l folders.Layout, agent, root string) error {
	_, err := find(l, agent, root)
	return err
}

// Check is an error unless root is granted, is still the folder that was
// opened, has its label on Windows, and is still apart from all that could give away a credential.
// Secrets that have come to lie in it since are the sandbox's to hide.
func Check(l folders.Layout, r *installed.Record, agent, root string) error {
	g, all, err := findGrant(l, agent, root)
	if err != nil {
		return err
	}
	p := describe(g, all)
	revoke := commandFor("revoke", agent, root)
	if p.State == grant.Replaced {
		return fault.New(fault.Refused, "the project %s %s", root, p.Trouble()).
			Hint("run %s to open what is there now, or %s", commandFor("open", agent, root), revoke)
	}
	if p.State != grant.Intact {
		return fault.New(fault.Refused, "the project %s %s", root, p.Trouble()).Hint("put it back, or run %s", revoke)
	}
	if why := objection(root, append(offLimits(l, r, os.Getenv), systemFolders(l, root)...)); why != "" {
		return fault.New(fault.Unprotected, "%s may no longer be a project: it %s", root, why).Hint("run %s", revoke)
	}
	if err := g.CheckLabel(); err != nil {
		return fault.New(fault.Unprotected, "%w", err).Hint("run %s to label it again, or %s", commandFor("open", agent, root), revoke)
	}
	return nil
}

func find(l folders.Layout, agent, root string) (Project, error) {
	g, all, err := findGrant(l, agent, root)
	if err != nil {
		return Project{}, err
	}
	return describe(g, all), nil
}

func findGrant(l folders.Layout, agent, root string) (found grant.Grant, all []grant.Grant, err error) {
	if all, err = grant.List(l); err != nil {
		return found, nil, err
	}
	for _, g := range all {
		if g.Agent == agent && g.Path == root {
			return g, all, nil
		}
	}
	return found, nil, fault.New(fault.Refused, "%s is not an open project of Agent %s", root, agent).
		Hint("run %s", commandFor("open", agent, root))
}

func realFolder(named string) (string, error) {
	const hint = "name a folder that exists and that this account can enter"
	path, err := absolute(named)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(path)
	}
	switch {
	case named == "", errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.Usage, "there is no folder %s", printable.Word(named)).Hint(hint)
	case err != nil:
		return "", fault.New(fault.Usage, "%s cannot be reached: %w", named, err).Hint(hint)
	case !info.IsDir():
		return "", fault.New(fault.Usage, "%s is not a folder", named).Hint("name the folder that holds it")
	}
	return path, nil
}

func absolute(named string) (string, error) {
	if runtime.GOOS == "windows" {
		// Windows drops `..` before it looks at the disk, and EvalSymlinks stops at a junction.
		path, err := filepath.Abs(named)
		return folders.Real(path), err
	}
	// The links go first: after one, `..` is not the folder that the name shows.
	path, err := folders.EvalLinks(named)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	cwd, err := os.Getwd()
	return folders.Spelled(filepath.Join(folders.Real(cwd), path)), err
}

func commandFor(verb, agent, path string) string {
	return settings.CommandFor(agent, "project", verb, printable.Word(cmp.Or(path, "DIR")))
}
