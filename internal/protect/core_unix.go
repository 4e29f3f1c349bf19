//go:build unix

package protect

import (
	"os"
	"runtime"
	"syscall"

	"github.com/rulith-dev/rulith/internal/fault"
)

// ForbidCoreDumps keeps a crash of this process, or of any that it starts, from
// writing the credentials in its memory to a file outside the protected folders.
func ForbidCoreDumps() error {
	if runtime.GOOS == "linux" {
		// Linux ignores the limit when it pipes a dump to a crash handler. Unlike
		// PR_SET_DUMPABLE, this filter survives exec. A kernel without it dumps nothing.
		_ = os.WriteFile("/proc/self/coredump_filter", []byte("0"), 0)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}); err != nil {
		return fault.New(fault.Unprotected, "cannot turn off core dumps, which would hold credentials: %w", err).
			Hint("allow the setrlimit system call in this container's or service's filter")
	}
	return nil
}
