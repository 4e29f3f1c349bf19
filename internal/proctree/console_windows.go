package proctree

import (
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/windows"
)

// relay stands between the owner's console and a child. A console handle means
// the console of whoever uses it, and the child's is a hidden one: handed on as
// it is, it would swallow all output and never give any input.
type relay struct {
	theirs   []*os.File // the child's ends of the pipes
	keyboard *os.File
	showing  sync.WaitGroup
}

func isConsole(f *os.File) bool {
	var mode uint32
	return f != nil && windows.GetConsoleMode(windows.Handle(f.Fd()), &mode) == nil
}

// attach puts a pipe in the place of each console in s.
func (r *relay) attach(s *Spec) (err error) {
	if isConsole(s.Stdin) && s.System.Stdin == 0 {
		if s.Stdin, err = r.typeFrom(s.Stdin); err != nil {
			return err
		}
	}
	// One pipe for both keeps their order.
	var screen *os.File
	for _, stream := range []**os.File{&s.Stdout, &s.Stderr} {
		if !isConsole(*stream) {
			continue
		}
		if screen == nil {
			if screen, err = r.showOn(*stream); err != nil {
				return err
			}
		}
		*stream = screen
	}
	return nil
}

func (r *relay) typeFrom(console *os.File) (theirs *os.File, err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r.theirs = append(r.theirs, theirs)
	if r.keyboard, err = keep(console); err != nil {
		_ = ours.Close()
		return nil, err
	}
	go func() {
		defer ours.Close()
		_, _ = io.Copy(ours, r.keyboard)
	}()
	return theirs, nil
}

func (r *relay) showOn(console *os.File) (theirs *os.File, err error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r.theirs = append(r.theirs, theirs)
	screen, err := keep(console)
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	r.showing.Go(func() {
		defer ours.Close()
		defer screen.Close()
		_, _ = io.Copy(screen, ours)
	})
	return theirs, nil
}

// keep is a copy that outlasts the caller's file. Go converts what passes through it between UTF-8 and the console's UTF-16.
func keep(console *os.File) (*os.File, error) {
	h, err := duplicate(windows.Handle(console.Fd()), false)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(h), console.Name()), nil
}

// handOver leaves the child the only one to hold its ends.
func (r *relay) handOver() {
	for _, f := range r.theirs {
		_ = f.Close()
	}
}

// finish shows the last output, and leaves the next line that is typed to the owner.
func (r *relay) finish() {
	if r.keyboard != nil {
		_ = windows.CancelIoEx(windows.Handle(r.keyboard.Fd()), nil)
		// Close waits for a read that began just too late to be cancelled.
		go r.keyboard.Close()
	}
	shown := make(chan struct{})
	go func() { r.showing.Wait(); close(shown) }()
	// A process outside the job may have been given the pipe.
	select {
	case <-shown:
	case <-time.After(patience):
	}
}
