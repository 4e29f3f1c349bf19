package prober

import "golang.org/x/sys/windows"

// A process's environment lies in its memory.
func canReadProcess(pid int) bool {
	h, err := windows.OpenProcess(windows.PROCESS_VM_READ, false, uint32(pid))
	if err == nil {
		_ = windows.CloseHandle(h)
	}
	return err == nil
}
