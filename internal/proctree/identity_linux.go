package proctree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Places in /proc/PID/stat, counted from the field after the name.
const (
	statState   = 0
	statThreads = 17
	statStart   = 19
)

// startOf is the boot, and the clock tick within it, at which a process began.
func startOf(pid int) (string, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return "", os.ErrProcessDone
	} else if err != nil {
		return "", err
	}
	// The name may itself hold spaces and brackets.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= statStart {
		return "", fmt.Errorf("/proc/%d/stat is too short", pid)
	}
	// The first thread can be a zombie while others still hold files and locks.
	if state := fields[statState]; state == "X" || state == "Z" && fields[statThreads] == "1" {
		return "", os.ErrProcessDone
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	return string(bytes.TrimSpace(boot)) + "/" + fields[statStart], nil
}
