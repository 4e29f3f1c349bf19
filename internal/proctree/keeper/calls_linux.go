package keeper

import (
	"syscall"
	"unsafe"
)

// What package syscall lacks.
const (
	prSetChildSubreaper = 36
	waitAny, waitPID    = 0, 1
	sigIgnore           = 1
	sigsetSize          = 8
)

func becomeSubreaper() error {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		return errno
	}
	return nil
}

// setName replaces "exe", which the kernel took from /proc/self/exe.
func setName(name string) {
	text := append([]byte(name), 0)
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&text[0])), 0)
}

// ignoreStopSignals lets the keeper outlast a signal sent to a whole service,
// so that the child can drain. The child does not inherit this: the runtime
// believes that it still handles these signals, and resets them after a fork.
func ignoreStopSignals() {
	action := struct {
		handler uintptr
		_       [3]uint64
	}{handler: sigIgnore}
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, sigsetSize, 0, 0)
	}
}

// closeOnExec marks and returns the descriptors that came through exec,
// including any that the owner's own parent leaked. ForkExec clears the mark on
// those that it is given.
func closeOnExec() (inherited []int) {
	for _, fd := range Numbered("/proc/self/fd") {
		flags, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFD, 0)
		if errno == 0 && flags&syscall.FD_CLOEXEC == 0 {
			syscall.CloseOnExec(fd)
			inherited = append(inherited, fd)
		}
	}
	return inherited
}

// awaitDeath blocks until some child can be reaped, or there is none.
func awaitDeath() { peek(waitAny, 0, 0) }

// isChild asks the kernel, since not every kernel has /proc/PID/task/TID/children.
func isChild(pid int) (mine, dead bool) { return peek(waitPID, pid, syscall.WNOHANG) }

// peek is waitid without the reaping.
func peek(kind, id, options int) (exists, dead bool) {
	var info struct {
		signal int32
		_      [16]uint64
	}
	options |= syscall.WEXITED | syscall.WNOWAIT | syscall.WALL
	_, _, errno := syscall.Syscall6(syscall.SYS_WAITID, uintptr(kind), uintptr(id), uintptr(unsafe.Pointer(&info)), uintptr(options), 0, 0)
	return errno == 0, info.signal != 0
}

// Numbered lists the entries of a folder of /proc that are named by a number.
func Numbered(dir string) (numbers []int) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	var buffer [4096]byte
	for {
		n, _ := syscall.ReadDirent(fd, buffer[:])
		if n <= 0 {
			return numbers
		}
		_, _, names := syscall.ParseDirent(buffer[:n], -1, nil)
		for _, name := range names {
			if number, ok := decimal(name); ok {
				numbers = append(numbers, number)
			}
		}
	}
}

func decimal(s string) (n int, ok bool) {
	for _, c := range s {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, true
}
