//go:build linux && amd64 && crash

package crash

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// call is a system call that changes the disk.
type call struct {
	name       string
	needsSpace bool
	isStep     bool // a kill before it leaves something other than a kill before the one that precedes it
}

type verdict int

const (
	proceed verdict = iota
	kill
	diskFull
)

func describe(pid int, r *syscall.PtraceRegs) (call, bool) {
	onFile := func(fd uint64) bool {
		info, err := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, fd))
		return fd > 2 && err == nil && info.Mode().IsRegular()
	}
	switch r.Orig_rax {
	case unix.SYS_MKDIRAT, unix.SYS_SYMLINKAT:
		return call{"create", true, true}, true
	case unix.SYS_OPENAT:
		return call{"create", true, true}, r.Rdx&unix.O_CREAT != 0
	case unix.SYS_WRITE, unix.SYS_PWRITE64:
		return call{"write", true, false}, onFile(r.Rdi)
	case unix.SYS_COPY_FILE_RANGE:
		return call{"write", true, false}, true
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return call{"rename", false, true}, true
	case unix.SYS_UNLINKAT:
		return call{"remove", false, true}, true
	case unix.SYS_FSYNC:
		return call{"fsync", false, false}, true
	case unix.SYS_SYNCFS:
		return call{"syncfs", false, true}, true
	}
	return call{}, false
}

// trace runs the unchanged program under ptrace, and asks judge before each call, in any thread.
func trace(t *testing.T, cmd *exec.Cmd, judge func(call) verdict) syscall.WaitStatus {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	must(t, cmd.Start())
	defer cmd.Process.Release() //nolint:errcheck // it is reaped below
	leader := cmd.Process.Pid
	const syscallStop = syscall.SIGTRAP | 0x80
	inCall, refused := map[int]bool{}, map[int]bool{}
	for first := true; ; first = false {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-leader, &status, syscall.WALL, nil)
		must(t, err)
		if !status.Stopped() {
			if pid == leader {
				return status
			}
			continue
		}
		if first {
			must(t, syscall.PtraceSetOptions(pid, syscall.PTRACE_O_TRACESYSGOOD|syscall.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL))
		}
		signal := status.StopSignal()
		var r syscall.PtraceRegs
		// From here on an error means that the thread has just died.
		if signal == syscallStop && syscall.PtraceGetRegs(pid, &r) == nil {
			inCall[pid] = !inCall[pid]
			if c, ok := describe(pid, &r); inCall[pid] && ok {
				switch judge(c) {
				case kill:
					_ = syscall.Kill(leader, syscall.SIGKILL)
				case diskFull:
					r.Orig_rax, refused[pid] = ^uint64(0), true
					_ = syscall.PtraceSetRegs(pid, &r)
				}
			} else if refused[pid] {
				r.Rax, refused[pid] = ^uint64(syscall.ENOSPC)+1, false
				_ = syscall.PtraceSetRegs(pid, &r)
			}
		}
		if signal == syscallStop || signal == syscall.SIGTRAP || signal == syscall.SIGSTOP {
			signal = 0
		}
		_ = syscall.PtraceSyscall(pid, int(signal))
	}
}
