//go:build unix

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
	var f family
	defer f.dissolve()
	err := f.found()
	if err == nil {
		f.child, err = start(order)
	}
	if err != nil {
		errno, _ := err.(syscall.Errno) //nolint:errorlint // syscall does not wrap its errors
		send(Report{Errno: int(errno)})
		return 1
	}
	send(Report{PID: f.child})

	f.watch(order.Linger)
	if !f.ended {
		f.status = syscall.WaitStatus(syscall.SIGKILL)
	}
	survivors := f.end()
	send(Report{Status: int(f.status), Survivors: survivors})
	return 0
}

func start(order Order) (pid int, err error) {
	inherited := closeOnExec()
	files := []uintptr{0, 1, 2}
	for i := range order.Extra {
		files = append(files, uintptr(ownerFD+1+i))
	}
	pid, err = syscall.ForkExec(order.Path, order.Argv, &syscall.ProcAttr{
		Dir: order.Dir, Env: order.Env, Files: files, Sys: childAttributes(),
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

// firstborn is the child that the keeper started. Each system's family adds its
// own hold on the rest.
type firstborn struct {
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
	changes, reaped := make(chan struct{}), make(chan struct{})
	go func() {
		for {
			f.awaitChange()
			changes <- struct{}{}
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
		case <-changes:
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
func send(r Report) { _, _ = syscall.SendmsgN(ownerFD, r.Encode(), nil, nil, noSIGPIPE) }
