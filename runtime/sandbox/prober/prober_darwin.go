package prober

import "golang.org/x/sys/unix"

func canReadProcess(pid int) bool {
	_, err := unix.SysctlRaw("kern.procargs2", pid)
	return err == nil
}
