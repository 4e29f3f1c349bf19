package gitguard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// hookNames are those of githooks(5).
const hookNames = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
	commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive
	post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
	p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`

// hooksPaths guards each core.hooksPath as git reads it when it runs hooks in dir.
func (w *walk) hooksPaths(dir string, settings []entry) {
	for _, e := range slices.Concat(w.shared, settings) {
		if !e.is("core", "hookspath") || e.value == "" {
			continue
		}
		path := strings.TrimRight(from(dir, w.expand(e.value)), "/")
		// Husky's hooks only call the scripts of the same name one folder up.
		if parent, name := filepath.Split(path); name == "_" {
			w.hooks(parent)
		}
		w.hooks(path)
	}
}

func (w *walk) hooks(path string) {
	dir, info := w.follow(path)
	if info == nil {
		w.reserve(dir)
		return
	}
	if !info.IsDir() || !w.first("hooks", dir) {
		return
	}
	if dir == w.rootOf(dir) {
		// The project itself has to stay writable.
		for name := range strings.FieldsSeq(hookNames) {
			w.script(filepath.Join(dir, name))
		}
		return
	}
	if w.sweeping {
		// In a folder that a mount held, whatever changed is the user's own doing.
		if w.inReach(dir) && w.Before[dir].Stamp != stamp(dir, info) && holdsLiveHook(dir) {
			w.setAside(dir, "it is a new folder of hooks that git would run")
		}
		return
	}
	entries, err := readDir(dir)
	if w.inReach(dir) {
		w.problem(dir, err)
		w.freeze(dir, Mark{Stamp: stamp(dir, info)})
	}
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink == 0 {
			continue
		}
		if target, err := os.Readlink(filepath.Join(dir, e.Name())); err == nil {
			w.Scripts = add(w.Scripts, from(dir, target))
		}
	}
}

func (w *walk) script(path string) {
	if file, info := w.follow(path); info == nil || !info.IsDir() {
		w.hold(file, info, "it is new or changed, and git would run it as a hook")
	}
}

func holdsLiveHook(dir string) bool {
	entries, err := readDir(dir)
	return err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasSuffix(e.Name(), ".sample") })
}
