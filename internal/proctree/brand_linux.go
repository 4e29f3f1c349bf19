package proctree

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

// A brand finds a tree's processes after their keeper has been killed and they
// have scattered to init. It is a rare value of RLIMIT_LOCKS, a limit that
// Linux no longer enforces, and that survives fork, exec, setsid and a cleared
// environment. Making the owner a subreaper instead would mix these orphans
// with its other children.
//
// The outermost tree takes the hard limit and a tree within it the soft one, so
// the outer owner finds both. A process can shed its brand on purpose: holding
// a hostile one is the sandbox's job.
type brand uint64

const (
	outerFloor uint64 = 1 << 62
	innerFloor uint64 = 1 << 61
)

// brandOf follows from the keeper's identity, so whoever has stored that can find the tree.
func brandOf(keeper Identity) brand {
	sum := fnv.New64a()
	fmt.Fprint(sum, keeper.PID, " ", keeper.Start)
	return brand(sum.Sum64() % innerFloor)
}

// putOn brands a process that has no child yet. It cannot where an
// administrator has set the limit.
func (b brand) putOn(pid int) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit.Max < outerFloor {
		return
	}
	limit.Cur = innerFloor + uint64(b)
	if limit.Max == unix.RLIM_INFINITY {
		limit.Max = outerFloor + uint64(b)
		limit.Cur = limit.Max
	}
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
}

func (b brand) isOn(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil &&
		(limit.Cur == innerFloor+uint64(b) || limit.Max == outerFloor+uint64(b))
}

// killAll returns once a look at every process finds no new one with the brand.
// One that is already dead counts as new, for it may have forked first.
func (b brand) killAll() {
	seen := map[int]bool{}
	for found := true; found; {
		found = false
		for _, pid := range slices.Backward(keeper.Numbered("/proc")) {
			if !seen[pid] && b.isOn(pid) {
				seen[pid], found = true, true
				b.kill(pid)
			}
		}
	}
}

func (b brand) kill(pid int) {
	// A pidfd pins the process, so the pid cannot change hands after the check.
	fd, err := unix.PidfdOpen(pid, 0)
	if err == nil {
		defer unix.Close(fd)
	}
	group, _ := unix.Getpgid(pid)
	if !b.isOn(pid) {
		return
	}
	if group > 1 {
		_ = unix.Kill(-group, unix.SIGKILL) // catches a fork in progress
	}
	if err != nil { // Linux before 5.3
		_ = unix.Kill(pid, unix.SIGKILL)
		return
	}
	for err = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0); err == nil || errors.Is(err, unix.EINTR); {
		if _, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1); err == nil {
			return
		}
	}
}
