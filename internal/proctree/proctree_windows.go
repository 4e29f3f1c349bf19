package proctree

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// System is the part of a Spec that only Windows has.
type System struct {
	Token windows.Token  // to run with, instead of the owner's
	Stdin windows.Handle // instead of Spec.Stdin, for a handle that Go's poller must never see
}

// killedCode is what a shell reports for SIGKILL, so that callers need not know the system.
const killedCode = 128 + 9

// job owns a tree. The owner holds its only handle, so the kernel ends the
// tree when the owner dies, however that happens.
type job struct {
	mu            sync.Mutex
	handle, child windows.Handle // 0 once closed
	console       relay
}

func start(s Spec) (int, hold, error) {
	if len(s.Extra) > 0 {
		return 0, nil, errors.New("on Windows a child gets only the three standard handles")
	}
	handle, err := newJob()
	if err != nil {
		return 0, nil, err
	}
	j := &job{handle: handle}
	var child windows.ProcessInformation
	if err = j.console.attach(&s); err == nil {
		child, err = createSuspended(s, handle)
	}
	j.console.handOver()
	if err != nil {
		j.console.finish()
		_ = windows.CloseHandle(handle)
		return 0, nil, err
	}
	defer windows.CloseHandle(child.Thread) //nolint:errcheck // nothing to mend
	j.child = child.Process
	if s.Admit != nil {
		var id Identity
		if id, err = Identify(int(child.ProcessId)); err == nil {
			err = s.Admit(id)
		}
	}
	if err == nil {
		_, err = windows.ResumeThread(child.Thread)
	}
	if err != nil {
		j.kill()
		j.wait()
		return 0, nil, err
	}
	return int(child.ProcessId), j, nil
}

// newJob sets no UI limits, though they would close the clipboard: Windows does not nest a job
// that has them. The Worker is in a job already, and Node and Python's launchers make their own.
func newJob() (windows.Handle, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, os.NewSyscallError("CreateJobObject", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// The second keeps a crash from waiting behind a dialog that nobody sees.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	if err := setLimits(handle, windows.JobObjectExtendedLimitInformation, &limits); err != nil {
		_ = windows.CloseHandle(handle)
		return 0, os.NewSyscallError("SetInformationJobObject", err)
	}
	return handle, nil
}

func setLimits[T any](job windows.Handle, class uint32, limits *T) error {
	// The call takes the address as a number, so the value must not move with the stack.
	var pinner runtime.Pinner
	pinner.Pin(limits)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(job, class, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	return err
}

// signal ends the tree: Windows has no gentler signal for a process without a window.
func (j *job) signal(os.Signal) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.handle == 0 {
		return os.ErrProcessDone
	}
	return windows.TerminateJobObject(j.handle, killedCode)
}

func (j *job) kill() { _ = j.signal(os.Kill) }

func (j *job) wait() Exit {
	code := uint32(killedCode)
	_, _ = windows.WaitForSingleObject(j.child, windows.INFINITE)
	_ = windows.GetExitCodeProcess(j.child, &code)
	j.kill()
	// Ending a process only begins with the call, and its files stay locked until it is over.
	for deadline := time.Now().Add(patience); j.active() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	exit := Exit{Code: int(code), Survivors: j.active()}
	j.console.finish()

	j.mu.Lock()
	defer j.mu.Unlock()
	_ = windows.CloseHandle(j.child)
	_ = windows.CloseHandle(j.handle)
	j.handle, j.child = 0, 0
	return exit
}

func (j *job) active() int {
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
	counts := &struct {
		_               [4]int64
		_, _, active, _ uint32
	}{}
	var pinner runtime.Pinner
	pinner.Pin(counts)
	defer pinner.Unpin()
	_ = windows.QueryInformationJobObject(j.handle, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(counts)), uint32(unsafe.Sizeof(*counts)), nil)
	return int(counts.active)
}
