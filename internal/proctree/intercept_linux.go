package proctree

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

// recentPIDs allows for what the rest of the machine starts meanwhile.
const recentPIDs = 32

// intercept freezes the children of a keeper that have just begun. A process that
// keeps forking and exiting is gone before a look at all of /proc gets to it.
func intercept(root Identity, spare []Identity) {
	newest := newestPID()
	for pid := newest; pid > max(newest-recentPIDs, 0); pid-- {
		if id, ok := keptChild(root, pid); ok && pid != os.Getpid() && !slices.Contains(spare, id) {
			_ = id.signal(unix.SIGSTOP) // End reports a refusal
		}
	}
}

// keptChild identifies pid if its parent is root, and root a keeper: any other might act on a child's stop.
func keptChild(root Identity, pid int) (Identity, bool) {
	s, err := statOf(pid)
	if err != nil || s.parent != root.PID || isThread(pid) {
		return Identity{}, false
	}
	boot, _ := thisBoot()
	parent, _ := statOf(root.PID)
	return Identity{PID: pid, Start: boot + s.tick}, parent.name == keeper.Name && boot+parent.tick == root.Start
}

// newestPID is the last that the kernel gave out, or 0 if it does not say.
func newestPID() int {
	text, _ := os.ReadFile("/proc/loadavg")
	line := strings.TrimSpace(string(text))
	pid, _ := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
	return pid
}

// Threads are numbered along with processes, and a signal to one stops its whole process.
func isThread(pid int) bool { return unix.Tgkill(pid, pid, 0) == unix.ESRCH }
