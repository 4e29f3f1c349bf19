package proctree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Places in /proc/PID/stat, counted from the field after the name.
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statThreads = 17
	statStart   = 19
)

// stat is what /proc says of a running process.
type stat struct {
	name          string
	parent, group int
	tick          string // within this boot, at which it began
}

func statOf(pid int) (stat, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return stat{}, os.ErrProcessDone
	} else if err != nil {
		return stat{}, err
	}
	// The name may itself hold spaces and brackets.
	from, to := bytes.IndexByte(text, '(')+1, bytes.LastIndexByte(text, ')')
	fields := strings.Fields(string(text[to+1:]))
	if to < from || len(fields) <= statStart {
		return stat{}, fmt.Errorf("/proc/%d/stat is too short", pid)
	}
	// The first thread can be a zombie while others still hold files and locks.
	if state := fields[statState]; state == "X" || state == "Z" && fields[statThreads] == "1" {
		return stat{}, os.ErrProcessDone
	}
	s := stat{name: string(text[from:to]), tick: fields[statStart]}
	s.parent, _ = strconv.Atoi(fields[statParent])
	s.group, _ = strconv.Atoi(fields[statGroup])
	return s, nil
}

// startOf is the boot, and the clock tick within it, at which a process began.
func startOf(pid int) (string, error) {
	s, err := statOf(pid)
	if err != nil {
		return "", err
	}
	boot, err := thisBoot()
	return boot + s.tick, err
}

func thisBoot() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id)) + "/", err
}

// awaitExit reports false where it cannot wait: on Linux before 5.3, which has no pidfd.
func (i Identity) awaitExit(ctx context.Context) bool {
	fd, err := unix.PidfdOpen(i.PID, 0)
	if err != nil {
		return false
	}
	_ = unix.SetNonblock(fd, true) // so that the runtime's poller takes it
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	raw, err := file.SyscallConn()
	return err == nil && raw.Read(func(uintptr) bool { return !i.Alive() }) == nil
}
