// Package protect keeps credential folders closed to everyone but their owner.
// Check only looks, and is quick enough to run before every command; Repair
// tightens what it can. Neither follows a link out of a folder.
package protect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/printable"
)

// Flaw is one reason why a file or folder is not protected.
type Flaw struct {
	Path  string `json:"path"`
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
	// mend is nil where only a person can mend the flaw. It says what it did.
	mend func() (string, error)
}

const mendHint = "run `rulith doctor --fix` to tighten it"

// Check is exit 5 unless every root, and all in it, is protected. A root that
// does not exist holds nothing to protect.
func Check(roots []string) error { return refuse(Flaws(roots)) }

// Flaws is what Check objects to.
func Flaws(roots []string) []Flaw {
	var flaws []Flaw
	visit(roots, func(flaw Flaw) { flaws = append(flaws, flaw) })
	return flaws
}

// Repair tightens what it can, says what it did, and then is Check.
func Repair(roots []string) (mended []string, err error) {
	failed := map[string]error{}
	visit(roots, func(flaw Flaw) {
		if flaw.mend == nil {
			return
		}
		done, err := flaw.mend()
		failed[flaw.Path] = err
		if err == nil {
			mended = append(mended, flaw.Path+": "+done)
		}
	})
	flaws := Flaws(roots)
	for i, flaw := range flaws {
		if err, tried := failed[flaw.Path]; tried && flaw.mend != nil {
			if err == nil {
				err = errors.New("its file system does not keep permissions")
			}
			flaws[i].Cause += fmt.Sprintf(", and it could not be tightened (%v)", err)
			flaws[i].Fix = "set RULITH_HOME to a folder on a writable local disk that keeps permissions"
		}
	}
	return mended, refuse(flaws)
}

func refuse(flaws []Flaw) error {
	if len(flaws) == 0 {
		return nil
	}
	const most = 20
	err := fault.New(fault.Unprotected, "the credential folder is not protected")
	for _, flaw := range flaws[:min(len(flaws), most)] {
		err = err.Detail(flaw.Path + ": " + flaw.Cause)
		if !slices.Contains(err.Hints, flaw.Fix) {
			err = err.Hint("%s", flaw.Fix)
		}
	}
	if len(flaws) > most {
		err = err.Detail(fmt.Sprintf("and %d more", len(flaws)-most))
	}
	return err
}

func visit(roots []string, found func(Flaw)) {
	for _, root := range roots {
		w := walker{root: folders.Real(root), found: found}
		w.visit(w.root)
	}
}

type walker struct {
	root  string
	found func(Flaw)
}

// A folder is reported before it is read, so that Repair can open one that was closed to its owner.
func (w walker) visit(path string) {
	info, err := os.Lstat(path)
	if err != nil {
		w.unreadable(path, err)
		return
	}
	switch {
	case path == w.root && !info.IsDir():
		w.found(Flaw{Path: path, Cause: "it is not a folder", Fix: "move " + printable.Word(path) + " away"})
		return
	case ondisk.IsLink(info):
		w.link(path)
		return
	}
	if flaw := inspect(w.root, path, info); flaw != nil {
		w.found(*flaw)
		if flaw.mend == nil {
			return
		}
	}
	if !info.IsDir() {
		return
	}
	entries, err := os.ReadDir(path)
	w.unreadable(path, err)
	for _, entry := range entries {
		// These are the npm package's. The folder above protects them, and they are never changed.
		if path == w.root && (entry.Name() == "app" || entry.Name() == "manager") {
			continue
		}
		w.visit(filepath.Join(path, entry.Name()))
	}
}

func (w walker) link(path string) {
	if _, err := os.Stat(path); err != nil || !folders.Within(folders.Real(path), w.root) {
		w.found(Flaw{
			Path:  path,
			Cause: "it is a link that leads out of the folder, where nothing is protected",
			Fix:   "replace the link " + printable.Word(path) + " with what it points to; the whole folder may be a link",
		})
	}
}

func (w walker) unreadable(path string, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return
	}
	w.found(Flaw{Path: path, Cause: "it cannot be checked: " + fault.Bare(err).Error(), Fix: "give this account access to " + printable.Word(path)})
}

// MakeDir makes dir and its missing parents, closed to others whatever the
// umask. A folder that exists is left as it is.
func MakeDir(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MakeDir(parent); err != nil {
			return err
		}
	}
	err := makePrivate(dir)
	if errors.Is(err, fs.ErrExist) {
		if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
			return nil
		}
	}
	return err
}
