package proctree

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// open is a handle to a running process, and when that began. A pid is not
// reused while a handle to it is open.
func open(pid int, access uint32) (windows.Handle, int64, error) {
	h, err := windows.OpenProcess(access|windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return 0, 0, os.ErrProcessDone
	} else if err != nil {
		return 0, 0, os.NewSyscallError("OpenProcess", err)
	}
	var created, other windows.Filetime
	err = windows.GetProcessTimes(h, &created, &other, &other, &other)
	if state, _ := windows.WaitForSingleObject(h, 0); state == windows.WAIT_OBJECT_0 {
		err = os.ErrProcessDone
	}
	if err != nil {
		_ = windows.CloseHandle(h)
		return 0, 0, err
	}
	return h, created.Nanoseconds(), nil
}

func createdAt(pid int) (int64, error) {
	h, created, err := open(pid, 0)
	if err == nil {
		_ = windows.CloseHandle(h)
	}
	return created, err
}

func startOf(pid int) (string, error) {
	created, err := createdAt(pid)
	return strconv.FormatInt(created, 10), err
}

func (i Identity) open(access uint32) (windows.Handle, error) {
	h, created, err := open(i.PID, access)
	if err == nil && strconv.FormatInt(created, 10) != i.Start {
		_ = windows.CloseHandle(h)
		return 0, os.ErrProcessDone
	}
	return h, err
}

// signal ends the process: Windows has nothing gentler for one without a window.
func (i Identity) signal(os.Signal) error {
	h, err := i.open(windows.PROCESS_TERMINATE)
	if err == nil {
		defer windows.CloseHandle(h) //nolint:errcheck // nothing to mend
		err = windows.TerminateProcess(h, killedCode)
	}
	if err != nil && !i.Alive() {
		return nil
	}
	return err
}

func (i Identity) awaitExit(ctx context.Context) bool {
	h, err := i.open(0)
	if err != nil {
		return false
	}
	defer windows.CloseHandle(h) //nolint:errcheck // nothing to mend
	cancelled, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return false
	}
	defer windows.CloseHandle(cancelled) //nolint:errcheck // nothing to mend
	set := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { _ = windows.SetEvent(cancelled); close(set) })
	which, _ := windows.WaitForMultipleObjects([]windows.Handle{h, cancelled}, false, windows.INFINITE)
	if !stop() {
		<-set
	}
	return which == windows.WAIT_OBJECT_0
}

// members follows parents, to name the processes. One whose parent has gone is
// not named, but ends with the rest: its job's owner ends the job with the root.
func members(root Identity, spare []Identity) (c census, err error) {
	children, err := processesByParent()
	if err != nil || !root.Alive() {
		return c, err
	}
	born, _ := strconv.ParseInt(root.Start, 10, 64)
	var add func(parent int, born int64)
	add = func(parent int, born int64) {
		list := children[parent]
		delete(children, parent)
		for _, p := range list {
			// Windows keeps a dead parent's pid in its children, so an older process is a stranger.
			created, err := createdAt(p.PID)
			if err != nil || created < born {
				continue
			}
			p.Start = strconv.FormatInt(created, 10)
			if p.PID == os.Getpid() || slices.Contains(spare, p.Identity) {
				c.spared = true
			} else if !strings.EqualFold(p.Name, "conhost.exe") {
				c.members = append(c.members, member{Process: p})
			}
			if p.PID != os.Getpid() {
				add(p.PID, created)
			}
		}
	}
	add(root.PID, born)
	slices.Reverse(c.members)
	return c, nil
}

func processesByParent() (map[int][]Process, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, os.NewSyscallError("CreateToolhelp32Snapshot", err)
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // nothing to mend
	children := map[int][]Process{}
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		parent := int(entry.ParentProcessID)
		children[parent] = append(children[parent], Process{Identity: Identity{PID: int(entry.ProcessID)}, Name: windows.UTF16ToString(entry.ExeFile[:])})
	}
	return children, nil
}

func (census) kill(m member) error { return m.Kill() }

// freeze does nothing: the owner ends the whole job at once when its child goes.
func (census) freeze() {}
