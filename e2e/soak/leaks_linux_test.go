package soak

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/rulith-dev/rulith/supervisor/control"
)

// Go keeps the threads of its busiest moment, and returns memory at leisure.
// Descriptors, goroutines, processes and files get no allowance.
const (
	spareThreads = 16
	spareKiB     = 8 << 10
)

const (
	supervisorKind = "supervisor"
	keeperKind     = "keeper"
)

// kinds names every process that a status accounts for.
func kinds(status control.Status) map[int]string {
	kind := map[int]string{status.Supervisor.PID: supervisorKind}
	for _, agent := range status.Agents {
		for name, role := range agent.Roles {
			if role.PID != 0 {
				kind[role.PID], kind[parentOf(role.PID)] = name, keeperKind
			}
		}
	}
	return kind
}

// census is what Rulith holds at a quiet point.
type census struct {
	processes int
	most      map[string]usage // that any process of a kind uses
	files     []string         // but for logs and the content of releases
	logKiB    int64
}

func (c census) String() string {
	text := fmt.Sprintf("%d processes, %d files, %d KiB of logs", c.processes, len(c.files), c.logKiB)
	for _, kind := range slices.Sorted(maps.Keys(c.most)) {
		text += fmt.Sprintf("\n\t%-10s %s", kind, c.most[kind])
	}
	return text
}

// count fails for whatever is wrong even without a baseline.
func (h *home) count(status control.Status) (c census, err error) {
	c.most = map[string]usage{}
	kind := kinds(status)
	for _, p := range descendants() {
		c.processes++
		if kind[p.pid] == "" || p.zombie {
			err = errors.Join(err, fmt.Errorf("leaked process: %s, pid %d, zombie %t, child of %d %s", p.name, p.pid, p.zombie, p.parent, kind[p.parent]))
			continue
		}
		if p.descriptors == 0 {
			err = errors.Join(err, fmt.Errorf("the descriptors of the %s cannot be counted", kind[p.pid]))
		}
		c.most[kind[p.pid]] = c.most[kind[p.pid]].max(p.usage)
	}
	if c.processes < len(kind) {
		err = errors.Join(err, fmt.Errorf("status names %d processes, and there are %d", len(kind), c.processes))
	}
	if releases, _ := os.ReadDir(h.layout.Releases()); len(releases) > 2 {
		err = errors.Join(err, fmt.Errorf("leaked release: %v", releases))
	}
	walkErr := filepath.WalkDir(h.layout.User, func(path string, entry fs.DirEntry, failed error) error {
		switch {
		case failed != nil:
			return failed
		case path == h.layout.Releases():
			return fs.SkipDir
		case filepath.Dir(path) == h.layout.Logs():
			info, failed := entry.Info()
			if failed != nil {
				return failed
			}
			if c.logKiB += info.Size() >> 10; info.Size() > logLimit(entry.Name()) {
				err = errors.Join(err, fmt.Errorf("log over its limit: %s has %d bytes", entry.Name(), info.Size()))
			}
		default:
			c.files = append(c.files, strings.TrimPrefix(path, h.layout.User))
		}
		return nil
	})
	return c, errors.Join(err, walkErr)
}

var (
	sharedLog = regexp.MustCompile(`^rulith\.log(\.[1-7])?$`)
	auditLog  = regexp.MustCompile(`^audit-[\w-]+\.jsonl(\.[1-3])?$`)
)

func logLimit(name string) int64 {
	switch {
	case sharedLog.MatchString(name):
		return 4 << 20
	case auditLog.MatchString(name):
		return 1 << 20
	}
	return -1
}

func (c census) leaksSince(baseline census) (err error) {
	for kind, now := range c.most {
		before := baseline.most[kind]
		for what, leaked := range map[string]bool{
			"descriptors": now.descriptors > before.descriptors,
			"threads":     now.threads > before.threads+spareThreads,
			"memory":      now.anonymousKiB > before.anonymousKiB+spareKiB,
		} {
			if leaked {
				err = errors.Join(err, fmt.Errorf("leaked %s: the %s had %s, and has %s", what, kind, before, now))
			}
		}
	}
	for _, file := range c.files {
		if !slices.Contains(baseline.files, file) {
			err = errors.Join(err, fmt.Errorf("leaked file: %s", file))
		}
	}
	return err
}

// goroutines counts a process's by the function that started them.
type goroutines map[string]int

var creator = regexp.MustCompile(`created by (\S+)`)

// dump ends a process with SIGQUIT, which has Go list its goroutines. A few
// leaked ones take too little memory to show in any other way.
func (h *home) dump(pid int, over func(said string) bool) goroutines {
	from := len(h.console())
	if !signal(pid, syscall.SIGQUIT) {
		h.Fatalf("pid %d cannot be signalled", pid)
	}
	h.must(eventually(patience, func() error {
		if !over(h.console()[from:]) {
			return fmt.Errorf("pid %d outlasts SIGQUIT", pid)
		}
		return nil
	}))
	found := goroutines{}
	// After the whole list, each other thread may repeat the goroutine that it holds.
	list, _, _ := strings.Cut(h.console()[from:], "-----\n")
	for _, match := range creator.FindAllStringSubmatch(list, -1) {
		if !strings.HasPrefix(match[1], "runtime.") {
			found[match[1]]++
		}
	}
	if len(found) == 0 {
		h.Fatalf("pid %d listed no goroutine", pid)
	}
	return found
}

func (h *home) dumpRole(status control.Status, agent, role string) goroutines {
	return h.dump(status.Role(agent, role).PID, func(said string) bool {
		return strings.Contains(said, agent+"/"+role+" started, pid")
	})
}

func (h *home) dumpSupervisor(status control.Status) goroutines {
	return h.dump(status.Supervisor.PID, func(string) bool { return len(descendants()) == 0 })
}

func (g goroutines) total() (n int) {
	for _, count := range g {
		n += count
	}
	return n
}

func (h *home) compareGoroutines(kind string, before, now goroutines) {
	h.Logf("goroutines of the %s: %d when new, %d now", kind, before.total(), now.total())
	for creator, count := range now {
		if count > before[creator] {
			h.Errorf("leaked goroutines: the %s had %d from %s, and has %d", kind, before[creator], creator, count)
		}
	}
}
