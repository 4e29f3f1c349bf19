package release

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

const (
	// readSize is large enough to read most files in one call, and small enough
	// to be hashed out of the processor's cache.
	readSize = 128 << 10
	// batchSize files go to a worker at once: fewer would wake threads more
	// often, and more would leave cores idle at the end.
	batchSize = 16
	// maxWorkers is where memory bandwidth and file system locks end the gain.
	maxWorkers = 16
)

// walk hashes a folder: one goroutine lists it while a worker on each core
// reads. Everything is opened from its parent's handle, never through a link.
type walk struct {
	only     *manifest.Manifest // if set, other files are named but not read
	out      *staging           // if set, gets a copy
	progress Progress

	tally   tally
	batches chan batch

	mu          sync.Mutex
	held        contents
	done, total int64
}

// batch is some files of one folder.
type batch struct {
	dir     *sharedFolder
	prefix  string
	entries []fs.DirEntry
}

// sharedFolder closes when its last user is done with it.
type sharedFolder struct {
	folder
	users atomic.Int32
}

func (s *sharedFolder) leave() {
	if s.users.Add(-1) == 0 {
		s.Close()
	}
}

func (w *walk) run(ctx context.Context, path string) (*contents, error) {
	root, err := openFolder(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if w.only != nil {
		for _, entry := range w.only.Files {
			if entry.Size != nil {
				w.total += *entry.Size
			}
		}
	}
	// Each waiting batch may hold a folder open. Past 64 descriptors Linux grows
	// their table, and every thread that opens a file waits milliseconds for that.
	w.batches = make(chan batch, 24)
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() error { return w.work(ctx) })
	}
	group.Go(func() error {
		defer close(w.batches)
		return w.list(ctx, root, "")
	})
	err = group.Wait()
	for b := range w.batches {
		b.dir.leave()
	}
	return &w.held, err
}

// list hands out the files in and below dir, and sees to it that dir is closed.
func (w *walk) list(ctx context.Context, dir folder, prefix string) error {
	shared := &sharedFolder{folder: dir}
	shared.users.Add(1)
	defer shared.leave()
	for {
		entries, err := dir.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return w.cannotRead(prefix, err)
		}
		files := entries[:0]
		for _, entry := range entries {
			switch {
			case prefix == "" && isPaper(entry.Name()):
			case entry.Type().IsRegular():
				files = append(files, entry)
			case entry.Type() == fs.ModeDir:
				err = w.descend(ctx, dir, prefix, entry.Name())
			default:
				err = w.refuse(irregular(prefix+entry.Name(), entry.Type()))
			}
			if err != nil {
				return err
			}
		}
		for some := range slices.Chunk(files, batchSize) {
			shared.users.Add(1)
			select {
			case w.batches <- batch{shared, prefix, some}:
			case <-ctx.Done():
				shared.leave()
				return ctx.Err()
			}
		}
	}
}

func (w *walk) descend(ctx context.Context, parent folder, prefix, name string) error {
	if err := w.tally.addFolder(); err != nil {
		return err
	}
	dir, err := parent.openFolder(name)
	if err != nil {
		return w.cannotRead(prefix+name+"/", err)
	}
	return w.list(ctx, dir, prefix+name+"/")
}

func (w *walk) work(ctx context.Context) error {
	buffer := make([]byte, readSize)
	to := newIntake(w.out)
	defer to.abandon()
	for b := range w.batches {
		var err error
		for i := 0; i < len(b.entries) && err == nil; i++ {
			name := b.entries[i].Name()
			err = w.take(ctx, b.dir.folder, name, &found{name: b.prefix + name}, to, buffer)
		}
		b.dir.leave()
		if err != nil {
			return err
		}
		// With every core hashing, the lister would get its turn only once one has run dry.
		if len(w.batches) < cap(w.batches)/2 {
			runtime.Gosched()
		}
	}
	return nil
}

// take reads the file base of dir into f.
func (w *walk) take(ctx context.Context, dir folder, base string, f *found, to *intake, buffer []byte) error {
	if w.only != nil {
		if _, listed := w.only.Files[f.name]; !listed {
			return w.refuse(problem{kind: "unlisted", name: f.name})
		}
	}
	in, size, executable, err := dir.open(base)
	if err != nil {
		return w.cannotRead(f.name, err)
	}
	defer in.Close()
	if err := w.tally.addFile(f.name, size); err != nil {
		return err
	}
	f.executable = executable
	if err := to.begin(f); err != nil {
		return err
	}
	// A short read that reaches the known size is the end, which saves a call a
	// file. One that goes past it has found a change, and need not go on.
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := in.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			to.abandon()
			return w.cannotRead(f.name, err)
		}
		if err := to.write(buffer[:n]); err != nil {
			return err
		}
		f.size += int64(n)
		more = n > 0 && (f.size < size || f.size == size && n == len(buffer))
	}
	if err := to.end(f); err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.held.files = append(w.held.files, f)
	if w.done += f.size; w.total > 0 {
		w.progress(min(w.done, w.total), w.total)
	}
	return nil
}

func (w *walk) cannotRead(name string, err error) error {
	if isShortage(err) {
		return unreadable(name, err)
	}
	return w.refuse(problem{"unread", name, fault.Bare(err).Error()})
}

// refuse notes a problem, and lets the walk go on to name the others.
func (w *walk) refuse(p problem) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held.problems = append(w.held.problems, p)
	return w.tally.addFile(p.name, 0)
}
