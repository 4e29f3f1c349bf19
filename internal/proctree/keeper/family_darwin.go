package keeper

import (
	"errors"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/internal/proctree/lineage"
)

const (
	// The runtime ignores the SIGPIPE of a bare system call.
	noSIGPIPE = 0

	rest       = 5 * time.Millisecond  // between looks, so that a build's forks do not take a whole core
	secondLook = 20 * time.Millisecond // an exit is announced before the table shows it
	idleLook   = 5 * time.Second       // for a process that the kernel will not report on
)

// family is all that descends from the keeper. macOS hands orphans to launchd
// and announces a fork without naming the new process, so the keeper reads the
// process table after each one, and remembers.
type family struct {
	firstborn
	tree      lineage.Tree
	queue     int
	watched   map[lineage.ID]bool
	unsettled atomic.Bool // the last look may have missed something
}

// found returns a bare Errno, which is all that a Report can carry.
func (f *family) found() (err error) {
	// Caught and dropped, not ignored: the child would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	self, err := lineage.Find(os.Getpid())
	if err != nil {
		return syscall.ESRCH
	}
	f.tree.Root = self.ID
	if err := f.tree.Save(); err != nil {
		errno := syscall.EIO
		errors.As(err, &errno)
		return errno
	}
	if f.queue, err = unix.Kqueue(); err != nil {
		return err
	}
	syscall.CloseOnExec(f.queue)
	return f.subscribe(int(syscall.SIGCHLD), unix.EVFILT_SIGNAL, 0)
}

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (f *family) subscribe(id int, filter int16, notes uint32) error {
	change := unix.Kevent_t{Ident: uint64(id), Filter: filter, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: notes}
	_, err := unix.Kevent(f.queue, []unix.Kevent_t{change}, nil, nil)
	return err
}

func (f *family) awaitChange() {
	if f.watched == nil { // there has been no look yet
		return
	}
	patience := idleLook
	if f.unsettled.Swap(false) {
		patience = secondLook
	}
	time.Sleep(rest)
	var events [64]unix.Kevent_t
	timeout := unix.NsecToTimespec(int64(patience))
	if n, _ := unix.Kevent(f.queue, nil, events[:], &timeout); n != 0 {
		f.unsettled.Store(true)
	}
}

// reap collects the child if it is dead, takes in new descendants, and reports whether any is left.
func (f *family) reap() bool {
	if !f.ended {
		// The child's session is the tree's, even if no look ever saw the child.
		f.tree.Sessions = append(f.tree.Sessions, f.child)
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(f.child, &status, syscall.WNOHANG, nil); pid == f.child {
			f.ended, f.status = true, status
		}
	}
	watched := map[lineage.ID]bool{}
	defer func() { f.watched = watched }()
	table, err := lineage.Table()
	if err != nil {
		f.unsettled.Store(true)
		return true
	}
	for _, member := range f.tree.Follow(table) {
		if watched[member.ID] = true; !f.watched[member.ID] {
			_ = f.subscribe(member.PID, unix.EVFILT_PROC, unix.NOTE_FORK|unix.NOTE_EXEC|unix.NOTE_EXIT)
			f.unsettled.Store(true) // it may have forked or ended since the look
		}
	}
	_ = f.tree.Save() // the keeper itself goes by what it remembers
	return len(watched) > 0
}

func (f *family) end() (survivors int) {
	if !f.ended {
		f.tree.Sessions = append(f.tree.Sessions, f.child)
		defer syscall.Kill(f.child, syscall.SIGKILL) //nolint:errcheck // in case the table cannot be read
	}
	return f.tree.Kill()
}

func (f *family) dissolve() { lineage.Forget(f.tree.Root) }

// closeOnExec marks and returns the descriptors that came through exec,
// including any that the owner's own parent leaked.
func closeOnExec() (inherited []int) {
	var names []string
	if dir, err := os.Open("/dev/fd"); err == nil {
		names, _ = dir.Readdirnames(0)
		dir.Close()
	}
	// The line to the owner must not reach the child, whatever the list says.
	for _, name := range append(names, strconv.Itoa(ownerFD)) {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			syscall.CloseOnExec(fd)
			inherited = append(inherited, fd)
		}
	}
	return inherited
}
