package isolation

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

func systemAttempt(verb string, args []string) error {
	switch verb {
	case "say":
		fmt.Printf("%q\n", args)
		return nil
	case "write-temporary":
		file, err := os.CreateTemp("", "rulith-")
		if err != nil {
			return err
		}
		fmt.Println(file.Name())
		return errors.Join(file.Close(), os.Remove(file.Name()))
	case "open-to-execute":
		h, err := windows.CreateFile(windows.StringToUTF16Ptr(args[0]), windows.FILE_EXECUTE, windows.FILE_SHARE_READ, nil, windows.OPEN_EXISTING, 0, 0)
		if err != nil {
			return err
		}
		return windows.CloseHandle(h)
	case "open-pipe":
		conn, err := winio.DialPipe(args[0], nil)
		if err != nil {
			return err
		}
		return conn.Close()
	case "read-memory":
		pid, err := strconv.ParseUint(args[0], 10, 32)
		if err != nil {
			panic(err)
		}
		return readProcessBlock(uint32(pid))
	}
	panic("there is no probe " + verb)
}

// readProcessBlock reads the part of a process's memory that leads to its environment.
func readProcessBlock(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.PROCESS_VM_READ, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // only read
	// PROCESS_BASIC_INFORMATION as plain words: its pointer is not one of this process.
	var info [6]uintptr
	if err := windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil); err != nil {
		return err
	}
	var first byte
	return windows.ReadProcessMemory(process, info[1], &first, 1, nil)
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
