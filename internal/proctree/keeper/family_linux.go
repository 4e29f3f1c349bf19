package keeper

import "syscall"

const noSIGPIPE = syscall.MSG_NOSIGNAL

// family is the keeper's children: the one that it started, and each orphan
// that falls to it. One goroutine both signals and reaps them, and a pid is not
// reused before it is reaped, so no signal can reach a stranger.
type family struct{ firstborn }

func (*family) found() error {
	setName(Name)
	ignoreStopSignals()
	return becomeSubreaper()
}

// Pdeathsig follows the starting thread. During init that is the main one,
// which lasts as long as the process.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func (*family) awaitChange() { awaitDeath() }

func (*family) dissolve() {}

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
