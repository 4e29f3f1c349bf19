package grant

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/winsec"
)

const (
	sampleEvery = 100 // files
	watchPause  = 300 * time.Millisecond
)

// Watch reports how many of the files in dir have become writable, or stopped
// being so, until stop is called. Windows labels a tree in one silent call, so
// this looks at a sample from the side. A quick change reports nothing.
func Watch(dir string, writable bool, report func(done, total int64)) (stop func()) {
	d := systemDisk()
	if d == nil || report == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		watch(ctx, dir, report, func(path string) bool {
			o, err := d.look(path)
			return err != nil || (o.Level() == winsec.LowLevel) == writable
		})
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}

func watch(ctx context.Context, dir string, report func(done, total int64), reached func(path string) bool) {
	pause := func() bool {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(watchPause):
			return true
		}
	}
	if !pause() {
		return
	}
	var waiting []string
	seen := 0
	// Only the end of the watch is an error: what cannot be read is left out.
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if seen++; seen%sampleEvery == 0 {
			waiting = append(waiting, path)
		}
		return ctx.Err()
	})
	total := int64(len(waiting)) * sampleEvery
	for more := err == nil; more && len(waiting) > 0; more = pause() {
		waiting = slices.DeleteFunc(waiting, reached)
		report(total-int64(len(waiting))*sampleEvery, total)
	}
}
