package gitguard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// run takes the whole walk, and returns what stood in its way.
func (w *walk) run() []string {
	for _, path := range w.Configs {
		w.shared = append(w.shared, w.config(path)...)
	}
	if w.Outer != "" {
		file, info := w.follow(filepath.Join(w.Project, ".git"))
		w.hold(file, info, "it would take the place of the repository that the project is a part of")
		w.checkout(w.Outer)
	}
	w.checkout(w.Project)
	// Git tries the folder itself when .git is missing, and a command can make .git look broken.
	if isBare(w.Project) {
		w.repository(w.Project)
	}
	w.hooksPaths(w.Project, nil)
	for _, top := range w.Checkouts {
		w.checkout(top)
	}
	for _, path := range w.Scripts {
		w.script(path)
	}
	return w.problems
}

func isBare(dir string) bool {
	return has(dir, "HEAD") && (has(dir, "commondir") || has(dir, "objects") && has(dir, "refs"))
}

// checkout guards the repository whose working tree is at path, if there is one.
func (w *walk) checkout(path string) {
	top, info := w.follow(path)
	if info == nil || !w.first("checkout", top) {
		return
	}
	dir, info := w.follow(filepath.Join(top, ".git"))
	if info != nil && !info.IsDir() {
		dir, info = w.gitFile(top, dir, info)
	}
	if info == nil || !info.IsDir() {
		return
	}
	if !w.sweeping {
		w.Checkouts = append(w.Checkouts, top)
	}
	w.hooksPaths(top, w.repository(dir))
	w.embedded(top, dir)
	text, _ := readFile(filepath.Join(top, ".gitmodules"))
	modules, _ := parseConfig(text)
	for _, e := range modules {
		if sub := filepath.Join(top, e.value); e.is("submodule", "path") && w.inProject(sub) {
			w.checkout(sub)
		}
	}
}

// gitFile guards a .git file, and follows it. A new one may lead only to where a sweep can look.
func (w *walk) gitFile(top, file string, info fs.FileInfo) (dir string, dirInfo fs.FileInfo) {
	if target := readPointer(filepath.Join(top, ".git"), "gitdir: "); target != "" {
		dir, dirInfo = w.follow(target)
	}
	if w.isNew(file) && w.inProject(dir) || w.hold(file, info, "it points git to another repository's hooks and settings") {
		return dir, dirInfo
	}
	return "", nil
}

// repository guards a git folder, and returns the settings that say where its hooks and files are.
func (w *walk) repository(dir string) []entry {
	if settings, done := w.repos[dir]; done {
		return settings
	}
	w.repos[dir] = nil
	if !w.sweeping && w.inReach(dir) && dir != w.rootOf(dir) {
		w.Pinned = add(w.Pinned, dir)
	}
	common := w.commonFolder(dir)
	settings := slices.Concat(w.config(filepath.Join(common, "config")), w.config(filepath.Join(dir, "config.worktree")))
	w.repos[dir] = settings
	w.hooks(filepath.Join(common, "hooks"))
	// The hooks of a push run in the git folder.
	w.hooksPaths(dir, settings)
	for _, e := range settings {
		if top := from(dir, e.value); e.is("core", "worktree") && w.inProject(filepath.Clean(top)) {
			w.checkout(top)
			w.hooksPaths(top, settings)
			w.embedded(top, dir)
		}
	}
	if common != dir {
		w.backLink(dir)
		w.repository(common)
	}
	for _, worktree := range w.subfolders(filepath.Join(dir, "worktrees")) {
		w.repository(worktree)
	}
	w.modules(filepath.Join(dir, "modules"))
	return settings
}

// commonFolder is where dir's hooks and config are: dir itself, unless a commondir says otherwise.
func (w *walk) commonFolder(dir string) string {
	name := filepath.Join(dir, "commondir")
	file, info := w.follow(name)
	target := readPointer(name, "")
	// This is what `git worktree add` writes.
	usual := w.isNew(file) && target == from(dir, "../..") && filepath.Base(filepath.Dir(dir)) == "worktrees" &&
		w.inProject(filepath.Dir(filepath.Dir(dir)))
	if (usual || w.hold(file, info, "it points git to another folder's hooks and settings")) && target != "" {
		if common, info := w.follow(target); info != nil {
			return common
		}
	}
	return dir
}

// backLink guards the file by which a linked worktree's git folder names its checkout.
func (w *walk) backLink(dir string) {
	file, info := w.follow(filepath.Join(dir, "gitdir"))
	if info == nil {
		return
	}
	if !w.sweeping {
		w.hold(file, info, "")
	}
	if top := filepath.Dir(readPointer(file, "")); w.inProject(top) {
		w.checkout(top)
	}
}

// modules finds submodules' git folders, whose names may have slashes in them.
func (w *walk) modules(path string) {
	for _, dir := range w.subfolders(path) {
		if has(dir, "HEAD") || has(dir, "commondir") || isFile(filepath.Join(dir, "config")) {
			w.repository(dir)
		} else {
			w.modules(dir)
		}
	}
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir()
}

// outerCheckout is the nearest checkout above a project that has no repository of its own, or "".
func outerCheckout(project string) string {
	if has(project, ".git") {
		return ""
	}
	for dir := project; dir != filepath.Dir(dir); {
		if dir = filepath.Dir(dir); has(dir, ".git") {
			return dir
		}
	}
	return ""
}
