package installer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
)

// makeFolder makes dir and its missing parents. Uninstall removes them if they are empty by then.
func (t *transaction) makeFolder(ctx context.Context, dir string, mode fs.FileMode) error {
	return t.makeAs(ctx, kindFolder, dir, mode)
}

// makeTree is makeFolder for a folder that uninstall removes with all that it holds.
func (t *transaction) makeTree(ctx context.Context, dir string, mode fs.FileMode) error {
	return t.makeAs(ctx, kindTree, dir, mode)
}

func (t *transaction) makeAs(ctx context.Context, kind ledger.Kind, dir string, mode fs.FileMode) error {
	missing := slices.DeleteFunc(missingFolders(dir), func(dir string) bool { return slices.Contains(t.planned, dir) })
	if len(missing) == 0 {
		return nil
	}
	entries := folderEntries(missing)
	entries[len(entries)-1].Kind = kind
	if t.dryRun {
		t.planned = append(t.planned, missing...)
	}
	for _, parent := range missing[:len(missing)-1] {
		t.outcome.note("create " + parent)
	}
	return t.apply(ctx, change{what: "create " + dir, entries: entries, do: func() error { return makeFolders(missing, mode) }})
}

// mendMode gives one of Rulith's own folders or files the mode that it should have.
func (t *transaction) mendMode(ctx context.Context, path string, mode fs.FileMode) error {
	info, err := os.Lstat(path)
	if !hasModes || err != nil || info.Mode()&fs.ModeSymlink != 0 || info.Mode().Perm() == mode {
		return nil //nolint:nilerr // what is not there has no mode to mend
	}
	return t.apply(ctx, change{
		what: fmt.Sprintf("set the mode of %s to %04o", path, mode),
		do:   func() error { return os.Chmod(path, mode) },
		undo: func() error { return os.Chmod(path, info.Mode()) },
	})
}

// missingFolders lists dir and its parents as far as they do not exist, outermost first.
func missingFolders(dir string) []string {
	if ondisk.Exists(dir) || dir == filepath.Dir(dir) {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}

func makeFolders(dirs []string, mode fs.FileMode) error {
	for _, dir := range dirs {
		if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		// The umask has had its say in Mkdir.
		if err := os.Chmod(dir, mode); err != nil {
			return err
		}
		if err := atomicfile.SyncDir(filepath.Dir(dir)); err != nil {
			return err
		}
	}
	return nil
}

// removeEmpty removes, last first, those of dirs that are empty folders.
func removeEmpty(dirs []string) {
	for _, dir := range slices.Backward(dirs) {
		if ondisk.IsFolder(dir) {
			_ = os.Remove(dir)
		}
	}
}

func folderEntries(dirs []string) []ledger.Entry {
	entries := make([]ledger.Entry, len(dirs))
	for i, dir := range dirs {
		entries[i] = ledger.Entry{Kind: kindFolder, Path: dir}
	}
	return entries
}

// foundEntries notes the mode of dir, if it exists.
func foundEntries(dir string) []ledger.Entry {
	info, err := os.Stat(dir)
	if err != nil {
		return nil
	}
	return []ledger.Entry{{Kind: kindFound, Path: dir, Earlier: strconv.FormatUint(uint64(info.Mode().Perm()), 8)}}
}
