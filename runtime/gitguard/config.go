package gitguard

import (
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/folders"
)

// config guards a config file and those that it includes, and returns their
// entries. Every includeIf counts, since a command can switch branch.
func (w *walk) config(path string) []entry {
	file, info := w.follow(path)
	if info == nil {
		w.reserve(file)
		return nil
	}
	dir, _ := filepath.Split(path)
	folder, _ := w.follow(dir)
	key := folder + "\x00" + file
	if entries, done := w.configs[key]; done {
		return entries
	}
	w.configs[key] = nil
	var wanted []entry
	for _, e := range w.entries(file) {
		switch {
		case e.is("include", "path"), e.is("includeif", "path"):
			for _, included := range w.config(from(folder, w.expand(e.value))) {
				if !slices.Contains(wanted, included) {
					wanted = append(wanted, included)
				}
			}
		case e.is("core", "hookspath"), e.is("core", "worktree"):
			wanted = append(wanted, e)
		}
	}
	w.configs[key] = wanted
	return wanted
}

// entries reads one file. A sweep judges it by its keys and not by its bytes,
// because the user's own `git config` replaces the file, mount and all.
func (w *walk) entries(file string) []entry {
	text, err := readFile(file)
	entries, ok := parseConfig(text)
	if !w.inReach(file) || absent(err) {
		return entries
	}
	if !w.sweeping {
		w.problem(file, err)
		mark := Mark{Stamp: digest(text)}
		for _, e := range entries {
			if w.risky(file, e) {
				mark.Risks = append(mark.Risks, e.digest())
			}
		}
		w.freeze(file, mark)
		return entries
	}
	before := w.Before[file]
	if err == nil && before.Stamp == digest(text) {
		return entries
	}
	why := ""
	if err != nil || !ok {
		why = "it cannot be read as a git config"
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		gained := w.risky(file, e) && !slices.Contains(before.Risks, e.digest())
		if gained {
			why = "it gained " + e.section + "." + e.name + ", which can make git run a program (its harmless settings stay in place)"
		}
		return gained
	})
	if why != "" && w.setAside(file, why) && len(entries) > 0 {
		w.create(file, formatConfig(entries))
	}
	return entries
}

// risky adds core.worktree, by which a checkout would write over the home or the hooks.
func (w *walk) risky(file string, e entry) bool {
	if !e.is("core", "worktree") {
		return e.runsCode()
	}
	top, err := folders.EvalLinks(from(filepath.Dir(file), e.value))
	if err != nil {
		top = filepath.Clean(from(filepath.Dir(file), e.value))
	}
	return !w.inProject(top) || strings.Contains(strings.ToLower(filepath.ToSlash(top[len(w.Project):]))+"/", "/.git/")
}

func (w *walk) expand(path string) string {
	tail, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, rest, _ := strings.Cut(tail, "/")
	if name == "" {
		return from(w.Home, rest)
	}
	if account, err := user.Lookup(name); err == nil {
		return from(account.HomeDir, rest)
	}
	return path
}
