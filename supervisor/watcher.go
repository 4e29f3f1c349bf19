package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

// watcher notices changed settings, and Agents that come and go. It watches
// folders, because editors save a file by replacing it.
type watcher struct {
	layout folders.Layout
	notify *fsnotify.Watcher // nil if the system gave none
	err    error
	done   chan struct{}
}

func (s *supervisor) watchSettings() *watcher {
	w := &watcher{layout: s.Layout, done: make(chan struct{})}
	if w.notify, w.err = fsnotify.NewWatcher(); w.err == nil {
		go w.deliver(s.pace.quiet, func() { _ = s.reload(nil) })
	}
	return w
}

// cover watches every folder that holds settings now. A folder that goes takes its watch along.
func (w *watcher) cover() error {
	err := w.err
	add := func(dir string) {
		if failed := w.notify.Add(dir); failed != nil && !errors.Is(failed, fs.ErrNotExist) {
			err = failed
		}
	}
	if err == nil {
		add(w.layout.Home)
		add(w.layout.Agents())
		entries, _ := os.ReadDir(w.layout.Agents())
		for _, entry := range entries {
			if entry.IsDir() {
				add(filepath.Join(w.layout.Agents(), entry.Name()))
			}
		}
	}
	if err != nil {
		return fault.New(fault.Failed, "settings that are edited by hand go unnoticed: %w", err).
			Hint("run `rulith service restart` after an edit; on Linux, raise the fs.inotify limits")
	}
	return nil
}

// deliver calls changed once events have paused, as one save can be several writes.
func (w *watcher) deliver(quiet time.Duration, changed func()) {
	defer close(w.done)
	var due <-chan time.Time
	for {
		select {
		case event, open := <-w.notify.Events:
			if !open {
				return
			}
			if concernsSettings(w.layout, event.Name) {
				due = time.After(quiet)
			}
		case _, open := <-w.notify.Errors:
			if !open {
				return
			}
			due = time.After(quiet) // events were lost
		case <-due:
			changed()
		}
	}
}

func (w *watcher) close() {
	if w.notify != nil {
		w.notify.Close()
		<-w.done
	}
}

func concernsSettings(l folders.Layout, path string) bool {
	dir := filepath.Dir(path)
	if path == l.Agents() || dir == l.Agents() {
		return true
	}
	agent := folders.DefaultAgent
	if dir != l.Home {
		agent = filepath.Base(dir)
	}
	return path == l.Settings(agent) || path == l.ToolManifest(agent)
}
