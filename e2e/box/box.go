//go:build linux

// Package box boots a throwaway computer for a test: a real systemd, with
// logind, polkit and user managers, that can be rebooted.
//
// The box has no network, and sees the host's /usr and /etc through a
// copy-on-write layer, so a test may add accounts or delete programs. It goes
// when the test ends, or its process dies. It needs root, and Debian's
// systemd-container, dbus-user-session and polkitd.
package box

import (
	_ "embed" // for the boot script
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

//go:embed boot.sh
var bootScript string

// patience is generous because the machine may be busy; nothing waits it out when all is well.
const patience = 2 * time.Minute

// Box is one running computer.
type Box struct {
	t       testing.TB
	cgroup  string
	console string
}

// Start boots a box. mounts maps a path in the box to the host's file or folder that it shows, read-only.
func Start(t testing.TB, mounts map[string]string) *Box {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Fatal("a box needs root")
	}
	if _, err := exec.LookPath("systemd-nspawn"); err != nil {
		t.Fatal("a box needs systemd-nspawn: apt-get install systemd-container dbus-user-session polkitd")
	}
	hierarchy, err := exec.Command("findmnt", "--noheadings", "--first-only", "--types=cgroup2", "--output=TARGET").Output()
	if err != nil {
		t.Fatalf("a box needs cgroup v2: %v", err)
	}
	b := &Box{t: t, console: filepath.Join(t.TempDir(), "console")}
	b.cgroup, err = os.MkdirTemp(strings.TrimSpace(string(hierarchy)), "rulith-box-")
	b.must(err)
	b.must(os.Chmod(b.cgroup, 0o755))
	scratch := t.TempDir()
	t.Cleanup(b.destroy)

	boot := exec.Command("unshare", "--mount", "--cgroup", "--pid", "--fork", "--mount-proc", "bash", "-c", bootScript, "boot", scratch)
	for inside, outside := range mounts {
		boot.Args = append(boot.Args, "--bind-ro="+outside+":"+inside)
	}
	console, err := os.Create(b.console)
	b.must(err)
	defer console.Close()
	boot.Stdout, boot.Stderr = console, console
	lifeline, err := boot.StdinPipe()
	b.must(err)
	b.must(startIn(b.cgroup, boot))
	t.Cleanup(func() {
		if t.Failed() {
			b.showLogs()
		}
		lifeline.Close()
		_ = boot.Wait() // it reports the closed pipe
	})
	b.awaitBoot()
	return b
}

// Reboot shuts the box down in good order, and returns once it has booted again.
func (b *Box) Reboot() {
	b.t.Helper()
	before := b.leader()
	b.Root().Run("systemctl", "--no-block", "reboot")
	b.Until("the box shuts down", func() bool { return b.leader() != before })
	b.awaitBoot()
}

// Until waits for a condition, and fails the test if it never holds.
func (b *Box) Until(what string, holds func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (b *Box) awaitBoot() {
	b.t.Helper()
	b.Until("the box has booted", func() bool {
		result, err := b.Root().try("systemctl", "is-active", "multi-user.target")
		return err == nil && result.Code == 0
	})
}

// leader is the host's pid of the box's systemd, or 0 while there is none.
func (b *Box) leader() int {
	first := regexp.MustCompile(`(?m)^NSpid:.*\s1$`)
	members, _ := os.ReadFile(filepath.Join(b.cgroup, "payload/init.scope/cgroup.procs"))
	for pid := range strings.FieldsSeq(string(members)) {
		if status, _ := os.ReadFile("/proc/" + pid + "/status"); first.Match(status) {
			n, _ := strconv.Atoi(pid)
			return n
		}
	}
	return 0
}

func (b *Box) showLogs() {
	if journal, err := b.Root().try("journalctl", "--no-pager", "--lines=40", "--priority=notice", "--output=cat"); err == nil {
		b.t.Logf("the box's journal:\n%s", journal.Stdout)
		return
	}
	console, _ := os.ReadFile(b.console)
	b.t.Logf("the box's console:\n%s", console)
}

func (b *Box) destroy() {
	b.must(os.WriteFile(filepath.Join(b.cgroup, "cgroup.kill"), []byte("1"), 0))
	b.Until("the box's processes are gone", func() bool {
		events, _ := os.ReadFile(filepath.Join(b.cgroup, "cgroup.events"))
		return !strings.Contains(string(events), "populated 1")
	})
	var groups []string
	b.must(filepath.WalkDir(b.cgroup, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return err
	}))
	for _, group := range slices.Backward(groups) {
		b.must(os.Remove(group))
	}
}

func (b *Box) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func startIn(cgroup string, cmd *exec.Cmd) error {
	dir, err := os.Open(cgroup)
	if err != nil {
		return err
	}
	defer dir.Close()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, UseCgroupFD: true, CgroupFD: int(dir.Fd())}
	return cmd.Start()
}
