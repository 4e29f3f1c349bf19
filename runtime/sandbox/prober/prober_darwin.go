package prober

import (
	"syscall"
	"unsafe"
)

// canReadProcess asks for kern.procargs2 by number. Asked by name, a sandbox
// that only refused to look the name up would pass.
func canReadProcess(pid int) bool {
	const ctlKern, kernProcargs2 = 1, 49
	name := [...]int32{ctlKern, kernProcargs2, int32(pid)}
	text := make([]byte, 128<<10)
	size := uintptr(len(text))
	_, _, errno := syscall.Syscall6(syscall.SYS___SYSCTL, uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)),
		uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(&size)), 0, 0)
	return errno == 0
}
