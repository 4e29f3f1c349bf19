// Package proctree runs a program and owns everything that it starts.
//
// No descendant outlives the child, a call of Kill, or the owner, even one
// that detached itself and even if the owner is killed outright. On Linux a
// keeper process sees to that, and the owner stands in for a keeper that is
// killed. Only Spec.Linger lets descendants stay, where End finds them again.
// macOS has the keeper too, but a process that detaches itself before the keeper
// has seen it is lost: package lineage says when.
// A program needs no hook for this: importing the package is enough.
package proctree

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Spec describes a child. It inherits no variable and no descriptor but these.
type Spec struct {
	Path string   // a bare name is looked up in the owner's PATH
	Args []string // without the program's own name
	Env  []string // of two entries with one name, the later wins
	Dir  string

	// Nil is the null device. The caller may close its files once Start returns.
	Stdin, Stdout, Stderr *os.File
	Extra                 []*os.File // descriptors from 3 on

	// Linger lets descendants stay once the child has ended by itself, even after
	// the owner exits. The keeper stays for as long as they do. Kill still ends them.
	// Windows ignores this: a job ends with its child.
	Linger bool
	// Admit, if given, has the last word before the child starts, and Start
	// returns its error as it is. The keeper's Identity is what End takes.
	Admit func(keeper Identity) error

	System System
}

// Exit is how a child ended.
type Exit struct {
	Code      int    // 128 plus the signal's number if one ended it, as in a shell
	Signal    string // such as "SIGKILL", or empty
	Survivors int    // descendants that became another account's, and may not be killed
}

func (e Exit) String() string {
	text := fmt.Sprintf("exit code %d", e.Code)
	if e.Signal != "" {
		text = "signal " + e.Signal
	}
	if e.Survivors > 0 {
		text += fmt.Sprintf(" (left running as another account: %d)", e.Survivors)
	}
	return text
}

// Tree is a running child and its descendants. It is safe for concurrent use.
type Tree struct {
	pid  int
	hold hold
	done chan struct{}
	exit Exit
}

// hold is the system's grip on a tree.
type hold interface {
	signal(os.Signal) error
	kill()
	wait() Exit
}

// Start runs the child in a session of its own. For a program that does not
// exist, the error matches fs.ErrNotExist.
func Start(s Spec) (*Tree, error) {
	var refused error
	if admit := s.Admit; admit != nil {
		s.Admit = func(keeper Identity) error {
			refused = admit(keeper)
			return refused
		}
	}
	pid, h, err := prepareAndStart(s)
	if refused != nil {
		return nil, refused
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", s.Path, err)
	}
	t := &Tree{pid: pid, hold: h, done: make(chan struct{})}
	go func() {
		t.exit = h.wait()
		close(t.done)
	}()
	return t, nil
}

func prepareAndStart(s Spec) (pid int, h hold, err error) {
	if filepath.Base(s.Path) == s.Path {
		if s.Path, err = exec.LookPath(s.Path); err != nil {
			return 0, nil, fmt.Errorf("not on the PATH: %w", fs.ErrNotExist)
		}
	}
	// After the fork, a missing folder would look like a missing program.
	if _, err := os.Stat(s.Dir); s.Dir != "" && err != nil {
		return 0, nil, fmt.Errorf("no working folder: %s", err.Error())
	}
	for _, entry := range s.Env {
		if name, _, _ := strings.Cut(entry, "="); strings.ContainsRune(entry, 0) {
			return 0, nil, fmt.Errorf("the variable %q holds a NUL character", name)
		}
	}
	s.Env = lastWins(s.Env)
	return start(s)
}

func lastWins(env []string) (kept []string) {
	seen := map[string]bool{}
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}

// PID is the child's own process id.
func (t *Tree) PID() int { return t.pid }

// Signal signals the child alone. Once the tree is gone it returns os.ErrProcessDone.
func (t *Tree) Signal(signal os.Signal) error { return t.hold.signal(signal) }

// Kill ends the whole tree, and returns without waiting for that.
func (t *Tree) Kill() { t.hold.kill() }

// Done is closed when the child has ended and no descendant is left, but those that may linger.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait waits for Done.
func (t *Tree) Wait() Exit {
	<-t.done
	return t.exit
}
