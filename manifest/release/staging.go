package release

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

// flushEvery is how many bytes are written before the disk is told to catch
// up, so that it works while the rest is unpacked and little is left at the end.
const flushEvery = 16 << 20

// staging is a folder that is being filled with unverified files. Until finish
// it is open to its owner only, and it never holds a link.
type staging struct {
	dir  string
	root folder

	mu      sync.Mutex
	folders map[string]bool

	written  atomic.Int64
	flushing sync.Mutex // held while a flush runs
	flushErr error
}

func newStaging(dir string) (*staging, error) {
	dir = filepath.Clean(dir)
	if err := makePrivate(dir); err != nil {
		return nil, cannotWrite(dir, err)
	}
	root, err := openFolder(dir)
	if err != nil {
		return nil, cannotWrite(dir, errors.Join(err, os.Remove(dir)))
	}
	return &staging{dir: dir, root: root, folders: map[string]bool{}}, nil
}

func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return os.Chmod(dir, 0o700) // whatever the umask took away
}

func (s *staging) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

func fileMode(executable bool) fs.FileMode {
	if executable {
		return 0o555
	}
	return 0o444
}

// create makes a new file under a name that passed manifest.CheckPath.
func (s *staging) create(name string, executable bool) (file, error) {
	s.mu.Lock()
	err := s.makeFolder(path.Dir(name))
	s.mu.Unlock()
	if err != nil {
		return noFile, err
	}
	return s.root.create(name, fileMode(executable))
}

func (s *staging) makeFolder(name string) error {
	if name == "." || s.folders[name] {
		return nil
	}
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	s.folders[name] = true
	return makePrivate(s.path(name))
}

func (s *staging) wrote(n int) {
	if s.written.Add(int64(n)) < flushEvery || !s.flushing.TryLock() {
		return
	}
	s.written.Store(0)
	go func() {
		defer s.flushing.Unlock()
		// The kernel reports a failed write only once, so it must be kept.
		if err := s.root.flush(); err != nil {
			s.flushErr = err
		}
	}()
}

// close waits for a flush that still runs. It may be called twice.
func (s *staging) close() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.root.Close()
}

// finish turns files that matched their manifest into a release.
func (s *staging) finish(signed *listing, held *contents) error {
	// A seal or --bundle takes the place of what an archive brought.
	for name, text := range map[string][]byte{manifest.FileName: signed.text, manifest.BundleName: signed.bundle} {
		if err := s.replace(held.top+name, text); err != nil {
			return err
		}
	}
	for _, f := range held.files {
		if want := f.shouldExecute(signed.manifest.Files[f.name]); want != f.executable {
			if err := os.Chmod(s.path(held.top+f.name), fileMode(want)); err != nil {
				return err
			}
		}
	}
	if s.close(); s.flushErr != nil {
		return s.flushErr
	}
	if err := s.dropTop(held.top); err != nil {
		return err
	}
	folders := []string{s.dir}
	for name := range s.folders {
		if below, ok := strings.CutPrefix(name, held.top); ok {
			folders = append(folders, s.path(below))
			if err := os.Chmod(s.path(below), 0o555); err != nil {
				return err
			}
		}
	}
	if err := os.Chmod(s.dir, 0o755); err != nil {
		return err
	}
	return syncTree(folders)
}

func (s *staging) replace(name string, text []byte) error {
	if err := os.Remove(s.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	out, err := s.create(name, false)
	if err != nil {
		return err
	}
	if _, err := out.Write(text); err != nil {
		out.Close()
		return err
	}
	return commit(out)
}

// dropTop puts the archive's top folder in the place of the staging folder.
// Only the last entry shows whether there is one, so it was unpacked like any other.
func (s *staging) dropTop(top string) error {
	if top == "" {
		return nil
	}
	aside := s.dir + ".top"
	if err := Remove(aside); err != nil {
		return err
	}
	if err := os.Rename(s.path(top), aside); err != nil {
		return err
	}
	err := os.Remove(s.dir)
	if err == nil {
		err = os.Rename(aside, s.dir)
	}
	return errors.Join(err, Remove(aside))
}

func cannotWrite(dir string, err error) error {
	if diskspace.IsFull(err) {
		return fault.New(fault.Failed, "cannot unpack the release into %s: %w", filepath.Dir(dir), fault.Bare(err)).
			Hint("free some space on that disk, and run the command again")
	}
	return fault.New(fault.Failed, "cannot unpack the release: %w", err).
		Hint("check that this account can write to %s", filepath.Dir(dir))
}
