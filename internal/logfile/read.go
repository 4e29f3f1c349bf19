package logfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"

	"github.com/rulith-dev/rulith/internal/rotation"
)

// Tail returns the last n entries that keep accepts, oldest first. A negative n
// means all of them, and a nil keep accepts all. A missing log is an empty one.
func Tail(dir, name string, n int, keep func(Entry) bool) ([]Entry, error) {
	r := reader{path: filepath.Join(dir, name), keep: keep}
	defer r.close()
	return r.tail(n)
}

// Follow calls each with what Tail returns, and then with every new entry,
// until ctx ends, which is no error. The log need not exist yet.
func Follow(ctx context.Context, dir, name string, n int, keep func(Entry) bool, each func(Entry)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch the log: %w", err)
	}
	defer watcher.Close()
	r := reader{path: filepath.Join(dir, name), keep: keep}
	defer r.close()

	entries, err := r.tail(n)
	if err != nil {
		return err
	}
	for _, e := range entries {
		each(e)
	}
	for {
		// Watch before reading, so that nothing falls between the two.
		if err := watchNearest(watcher, dir); err != nil {
			return fmt.Errorf("cannot watch %s: %w", dir, err)
		}
		if err := r.catchUp(each); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Events:
		case <-watcher.Errors: // events were lost, and any event means the same
		}
	}
}

// watchNearest watches dir or, while that is missing, the folder in which the
// next step towards it will appear.
func watchNearest(watcher *fsnotify.Watcher, dir string) error {
	err := watcher.Add(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := watchNearest(watcher, parent); err != nil {
			return err
		}
		// It may have appeared before its parent was watched.
		if err = watcher.Add(dir); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	return err
}

// reader is a place in a log. It holds its file open to know it after a rotation.
type reader struct {
	path    string
	keep    func(Entry) bool
	current *part
}

// part is one file of a log, read up to offset.
type part struct {
	file   *os.File
	info   fs.FileInfo
	offset int64
}

func (p *part) is(other *part) bool { return other != nil && os.SameFile(p.info, other.info) }

func (r *reader) close() {
	if r.current != nil {
		r.current.file.Close()
	}
}

func (r *reader) moveTo(p *part) {
	r.close()
	r.current = p
}

func (r *reader) release(parts []*part) {
	for _, p := range parts {
		if p != r.current {
			p.file.Close()
		}
	}
}

// newer opens the files that came after the current one, newest first. In that
// order a rotation under way can show a file twice, but cannot hide one.
func (r *reader) newer() (parts []*part, err error) {
	for age := range generations {
		// Unlike os.Open, this lets Windows rename or delete the file while it is held.
		file, err := os.OpenInRoot(filepath.Split(rotation.Name(r.path, age)))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return parts, err
		}
		p := &part{file: file}
		if p.info, err = file.Stat(); err != nil || p.is(r.current) {
			file.Close()
			return parts, err
		}
		// If the current file was deleted, its predecessors are still no news.
		older := r.current != nil && age > 0 && p.info.ModTime().Before(r.current.info.ModTime())
		if older || slices.ContainsFunc(parts, p.is) {
			file.Close()
			continue
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (r *reader) tail(n int) (entries []Entry, err error) {
	parts, err := r.newer()
	defer r.release(parts)
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	if n < 0 {
		n = math.MaxInt
	}
	r.moveTo(parts[0])
	for _, p := range parts {
		var earlier []Entry
		err := r.read(p, func(e Entry) {
			if earlier = append(earlier, e); len(earlier) > n-len(entries) {
				earlier = earlier[1:]
			}
		})
		if err != nil {
			return nil, err
		}
		if entries = append(earlier, entries...); len(entries) == n {
			break
		}
	}
	return entries, nil
}

func (r *reader) catchUp(each func(Entry)) error {
	// Look for successors first: a file that has one is complete.
	parts, err := r.newer()
	defer r.release(parts)
	if err == nil && r.current != nil {
		err = r.read(r.current, each)
	}
	for _, p := range slices.Backward(parts) {
		if err == nil {
			r.moveTo(p)
			err = r.read(p, each)
		}
	}
	return err
}

// read goes on to the last whole line of p, and skips lines that are no entries.
func (r *reader) read(p *part, each func(Entry)) (err error) {
	if p.info, err = p.file.Stat(); err != nil {
		return err
	}
	if p.info.Size() < p.offset { // someone emptied it
		p.offset = 0
	}
	lines := bufio.NewReader(io.NewSectionReader(p.file, p.offset, p.info.Size()-p.offset))
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && p.offset == 0 {
			err = checkFormat(p.file.Name(), line)
		}
		if err != nil {
			return err
		}
		p.offset += int64(len(line))
		if e, ok := parseEntry(line); ok && (r.keep == nil || r.keep(e)) {
			each(e)
		}
	}
}
