package gitguard

import (
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
)

// commitFolders are what `git commit` writes outside a project that is a linked
// worktree. A command can write the project's .git, so only the other side's
// word counts, and no link is followed to take it or to reach what it opens.
func commitFolders(project string) []string {
	file := filepath.Join(project, ".git")
	target := readPointer(file, "gitdir: ")
	if target == "" {
		return nil
	}
	own, err := folders.EvalLinks(target)
	common := filepath.Dir(filepath.Dir(own))
	if err != nil || folders.Within(own, project) || folders.Within(project, own) || filepath.Base(filepath.Dir(own)) != "worktrees" ||
		filepath.Clean(readPointer(filepath.Join(own, "gitdir"), "")) != file ||
		filepath.Clean(readPointer(filepath.Join(own, "commondir"), "")) != common || !isBare(common) {
		return nil
	}
	writable := []string{own}
	for _, name := range []string{"objects", "refs", "logs", "reftable"} {
		if dir := filepath.Join(common, name); ondisk.IsFolder(dir) {
			writable = append(writable, dir)
		}
	}
	return writable
}
