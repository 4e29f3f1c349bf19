package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

// process is what /proc says of one.
type process struct {
	pid, parent int
	name        string
	zombie      bool
	usage
}

type usage struct{ descriptors, threads, anonymousKiB int }

func (u usage) String() string {
	return fmt.Sprintf("%d descriptors, %d threads, %.1f MiB", u.descriptors, u.threads, float64(u.anonymousKiB)/1024)
}

func (u usage) max(other usage) usage {
	return usage{max(u.descriptors, other.descriptors), max(u.threads, other.threads), max(u.anonymousKiB, other.anonymousKiB)}
}

// statusFile is the first word of each line of such a file, by name. It is empty once the process has gone.
type statusFile map[string]string

func readStatus(dir string) statusFile {
	text, _ := os.ReadFile(filepath.Join(dir, "status"))
	s := statusFile{}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 1 {
			s[strings.TrimSuffix(words[0], ":")] = words[1]
		}
	}
	return s
}

func (s statusFile) number(name string) int {
	n, _ := strconv.Atoi(s[name])
	return n
}

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func parentOf(pid int) int { return readStatus(procDir(pid)).number("PPid") }

// below lists the descendants of root, parents first.
func below(root int) (found []process) {
	children := map[int][]process{}
	for _, pid := range keeper.Numbered("/proc") {
		s := readStatus(procDir(pid))
		p := process{pid, s.number("PPid"), s["Name"], s["State"] == "Z", usage{0, s.number("Threads"), s.number("RssAnon")}}
		children[p.parent] = append(children[p.parent], p)
	}
	found = slices.Clone(children[root])
	for i := 0; i < len(found); i++ {
		found[i].descriptors = len(keeper.Numbered(procDir(found[i].pid) + "/fd"))
		found = append(found, children[found[i].pid]...)
	}
	return found
}

// descendants first does init's job for the orphans, so no command may be running.
// A zombie that it lists is one that Rulith has not reaped.
func descendants() []process {
	for {
		if pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return below(os.Getpid())
		}
	}
}

// signal reaches only a descendant of this process. The handle pins the pid while that is checked.
func signal(pid int, s syscall.Signal) bool {
	handle, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer handle.Release() //nolint:errcheck // it fails only on Windows
	for above := parentOf(pid); above > 0; above = parentOf(above) {
		if above == os.Getpid() {
			return handle.Signal(s) == nil
		}
	}
	return false
}

func endDescendants() {
	_ = eventually(patience, func() error {
		left := descendants()
		for _, p := range left {
			signal(p.pid, syscall.SIGKILL)
		}
		if len(left) > 0 {
			return os.ErrExist
		}
		return nil
	})
}

// switches counts how often a process's threads have left a processor, which each does after every wake-up.
func switches(pid int) (n int) {
	for _, thread := range keeper.Numbered(procDir(pid) + "/task") {
		s := readStatus(procDir(pid) + "/task/" + strconv.Itoa(thread))
		n += s.number("voluntary_ctxt_switches") + s.number("nonvoluntary_ctxt_switches")
	}
	return n
}
