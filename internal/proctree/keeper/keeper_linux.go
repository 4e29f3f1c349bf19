package keeper

import "syscall"

const ownerFD = 3

func init() {
	if value, _ := syscall.Getenv(Variable); value == Name {
		syscall.Exit(keep())
	}
}

func keep() (code int) {
	order, ok := readOrder()
	if !ok {
		return 1
	}
	pid, err := start(order)
	if err != nil {
		errno, _ := err.(syscall.Errno) //nolint:errorlint // syscall does not wrap its errors
		send(Report{Errno: int(errno)})
		return 1
	}
	send(Report{PID: pid})

	f := family{child: pid}
	f.watch(order.Linger)
	survivors := f.end()
	send(Report{Status: int(f.status), Survivors: survivors})
	return 0
}

func start(order Order) (pid int, err error) {
	setName(Name)
	ignoreStopSignals()
	if err := becomeSubreaper(); err != nil {
		return 0, err
	}
	inherited := closeOnExec()
	files := []uintptr{0, 1, 2}
	for i := range order.Extra {
		files = append(files, uintptr(ownerFD+1+i))
	}
	pid, err = syscall.ForkExec(order.Path, order.Argv, &syscall.ProcAttr{
		Dir: order.Dir, Env: order.Env, Files: files,
		// Pdeathsig follows the starting thread. During init that is the main
		// one, which lasts as long as the process.
		Sys: &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	// Hold nothing that the child's peers wait to see closed, or to unmount.
	for _, fd := range inherited {
		if fd != ownerFD {
			_ = syscall.Close(fd)
		}
	}
	_ = syscall.Chdir("/")
	return pid, err
}

// family is the keeper's children: the one that it started, and each orphan
// that falls to it. One goroutine both signals and reaps them, and a pid is not
// reused before it is reaped, so no signal can reach a stranger.
type family struct {
	child   int
	ended   bool
	lingers bool
	status  syscall.WaitStatus
}

// watch returns when the tree is to be ended, or nothing is left of it.
func (f *family) watch(linger bool) {
	signals := make(chan syscall.Signal)
	go func() {
		for b := make([]byte, 1); readFull(b); {
			signals <- syscall.Signal(b[0])
		}
		close(signals)
	}()
	deaths, reaped := make(chan struct{}), make(chan struct{})
	go func() {
		for {
			awaitDeath()
			deaths <- struct{}{}
			<-reaped
		}
	}()
	for orders := signals; ; {
		select {
		case signal, ok := <-orders:
			switch {
			case !ok && f.ended:
				orders = nil
			case signal == EndAll: // as the end of the stream reads too
				return
			case !f.ended:
				_ = syscall.Kill(f.child, signal)
			}
		case <-deaths:
			if left := f.reap(); f.ended && (!linger || !left) {
				return
			}
			if f.ended && !f.lingers {
				f.lingers = true
				send(Report{Status: int(f.status), Lingers: true})
			}
			reaped <- struct{}{}
		}
	}
}

// reap collects the dead, and reports whether any child is left.
func (f *family) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WALL, nil)
		if pid <= 0 {
			return err == nil
		}
		if pid == f.child && !f.ended {
			f.ended, f.status = true, status
		}
	}
}

// end kills generation after generation: the children of each one killed fall
// to the keeper, so when it has no child it has no descendant. It gives up only
// on processes that it may not signal, such as those that sudo started.
func (f *family) end() (survivors int) {
	if !f.ended {
		f.status = syscall.WaitStatus(syscall.SIGKILL)
	}
	for f.reap() {
		killed, refused := killChildren()
		if killed == 0 {
			return refused
		}
		awaitDeath()
	}
	return 0
}

// pidLimit is the kernel's PID_MAX_LIMIT.
const pidLimit = 1 << 22

func killChildren() (killed, refused int) {
	try := func(pid int) {
		mine, dead := isChild(pid)
		if !mine {
			return
		}
		// A signal to a group also catches a fork in progress. The group lies in
		// a session that began within the tree, so it holds no stranger.
		if group, err := syscall.Getpgid(pid); err == nil && group > 1 {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
		if dead || syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed++
		} else {
			refused++
		}
	}
	// Newest first, to catch a process that keeps forking and exiting.
	pids := Numbered("/proc")
	for i := len(pids) - 1; i >= 0; i-- {
		try(pids[i])
	}
	if killed+refused == 0 { // there is a child, and /proc hides it
		for pid := 2; pid < pidLimit; pid++ {
			try(pid)
		}
	}
	return killed, refused
}

func readOrder() (Order, bool) {
	length := make([]byte, wordSize)
	if !readFull(length) || word(length) < 0 {
		return Order{}, false
	}
	body := make([]byte, word(length))
	if !readFull(body) {
		return Order{}, false
	}
	return DecodeOrder(body)
}

// readFull needs no retry on EINTR: Go's signal handlers restart system calls.
func readFull(b []byte) bool {
	for len(b) > 0 {
		n, _ := syscall.Read(ownerFD, b)
		if n <= 0 {
			return false
		}
		b = b[n:]
	}
	return true
}

// send ignores failure: watch notices an owner that has gone.
func send(r Report) { _, _ = syscall.SendmsgN(ownerFD, r.Encode(), nil, nil, syscall.MSG_NOSIGNAL) }
