//go:build linux && amd64 && crash

// Package crash kills each command that changes the machine at every step, and
// fills the disk at every write.
package crash

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/testcheck"
)

// kit holds the program, the publisher's key and three releases.
var kit string

func TestMain(m *testing.M) {
	kit, _ = os.MkdirTemp("", "rulith-crash-")
	build := exec.Command("sh", "-ec", `CGO_ENABLED=0 go build -o "$HOME_/rulith" ../../cmd/rulith; cd "$HOME_"; export HOME="$HOME_" COSIGN_PASSWORD=
		mkdir -p app/agent app/worker; touch app/agent/rulith-agent.mjs; head -c 300000 /dev/urandom >app/worker/rulith-worker.mjs
		./rulith release keygen --out k
		for v in 1 2 3; do ./rulith release pack app --version $v.0.0 --key k.key --out $v.tar.gz; done`)
	build.Env = append(os.Environ(), "HOME_="+kit)
	code := 1
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%s%v\n", out, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(kit)
	os.Exit(code)
}

var must = testcheck.Must

type machine struct {
	*testing.T
	home string
}

const (
	install   = "install 1.tar.gz --key k.pub --no-service"
	uninstall = "uninstall --purge --yes"
)

type scenario struct {
	before   []string
	command  string
	old, new string // as state gives them
}

func scenarios() map[string]scenario {
	set := []string{install, "config set agent.env.KEPT yes"}
	open := append(slices.Clip(set), "project open ~/app")
	upgraded := append(slices.Clip(open), "upgrade 2.tar.gz")
	return map[string]scenario{
		"install":   {nil, install, "none", "1.0.0"},
		"upgrade":   {upgraded, "upgrade 3.tar.gz", "2.0.0 kept open", "3.0.0 kept open"},
		"rollback":  {upgraded, "rollback", "2.0.0 kept open", "1.0.0 kept open"},
		"open":      {set, "project open ~/app", "1.0.0 kept", "1.0.0 kept open"},
		"revoke":    {open, "project revoke ~/app", "1.0.0 kept open", "1.0.0 kept"},
		"uninstall": {open, uninstall, "1.0.0 kept open", "none"},
	}
}

func (m machine) command(line string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(kit, "rulith"), strings.Fields(strings.ReplaceAll(line, "~", m.home))...)
	cmd.Dir = kit
	cmd.Env = []string{"HOME=" + m.home, "SHELL=/bin/sh", "RULITH_SYSTEM=" + filepath.Join(kit, "system"), "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (m machine) run(lines ...string) {
	m.Helper()
	for _, line := range lines {
		if out, err := m.command(line).CombinedOutput(); err != nil {
			m.Fatalf("rulith %s: %v\n%s", line, err, out)
		}
	}
}

const profile = "# the user's own\n"

func (m machine) prepare(s scenario) {
	must(m.T, os.MkdirAll(filepath.Join(m.home, "app"), 0o755))
	must(m.T, os.WriteFile(filepath.Join(m.home, ".profile"), []byte(profile), 0o644))
	m.run(s.before...)
}

// state is the release that verifies, and whether the setting and the project are there.
func (m machine) state() string {
	verify := m.command("verify --json")
	out, err := verify.Output()
	if verify.ProcessState.ExitCode() == 3 {
		return "none"
	}
	var release struct{ Version string }
	if err != nil || json.Unmarshal(out, &release) != nil {
		return fmt.Sprintf("damaged: %s", out)
	}
	state := release.Version
	if _, err := os.Stat(filepath.Join(m.home, ".local/share/rulith/bin/rulith")); err != nil {
		state += " without its program"
	}
	if settings, _ := os.ReadFile(filepath.Join(m.home, ".rulith/local.json")); strings.Contains(string(settings), "KEPT") {
		state += " kept"
	}
	if list, err := m.command("project list --json").CombinedOutput(); err != nil {
		state += fmt.Sprintf(" %s", list)
	} else if strings.Contains(string(list), `/app"`) {
		state += " open"
	}
	return state
}

// recover holds a machine whose command was cut short to the promise, and leaves it as it was before prepare.
func (m machine) recover(s scenario, when string, finish bool) {
	m.Helper()
	state := m.state()
	if state != s.old && state != s.new {
		m.Fatalf("%s: the machine holds %q", when, state)
	}
	// The first folder cannot be written down before it is made. To a second install it is the user's own.
	held, err := os.ReadDir(filepath.Join(m.home, ".rulith"))
	if finish && state == s.old && (err != nil || len(held) > 0) {
		if m.run(s.command); m.state() != s.new {
			m.Fatalf("%s: the next command left %q", when, m.state())
		}
	}
	m.run(uninstall)
	var left []string
	must(m.T, filepath.WalkDir(m.home, func(path string, _ fs.DirEntry, err error) error {
		left = append(left, strings.TrimPrefix(path, m.home))
		return err
	}))
	text, _ := os.ReadFile(filepath.Join(m.home, ".profile"))
	if !slices.Equal(left, []string{"", "/.profile", "/app"}) || string(text) != profile {
		m.Fatalf("%s: uninstall left %q, and the profile %q", when, left, text)
	}
}

// atEach cuts each scenario short at the first call that counts, then the second, until it runs to its end.
func atEach(t *testing.T, counts func(call) bool, fault verdict) {
	for name, s := range scenarios() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := machine{t, t.TempDir()}
			for n, hit := 1, true; hit; n++ {
				m.prepare(s)
				seen := 0
				status := trace(t, m.command(s.command), func(c call) verdict {
					if counts(c) {
						if seen++; seen >= n {
							return fault
						}
					}
					return proceed
				})
				hit = seen >= n
				if !hit && n == 1 || status.Exited() && status.ExitStatus() == 0 && m.state() != s.new {
					t.Fatalf("call %d of %d: exit 0, and the machine holds %q", n, seen, m.state())
				}
				// Either finishing or undoing must work, so they take turns.
				m.recover(s, fmt.Sprint("call ", n), n%2 == 0)
			}
		})
	}
}

func TestAKillAtEveryStep(t *testing.T) { atEach(t, func(c call) bool { return c.isStep }, kill) }

func TestAFullDiskAtEveryWrite(t *testing.T) {
	atEach(t, func(c call) bool { return c.needsSpace }, diskFull)
}

// After a power cut a new name can outlast the bytes that were written before it.
func TestNothingIsRenamedBeforeItIsSynced(t *testing.T) {
	for name, s := range scenarios() {
		m := machine{t, t.TempDir()}
		m.prepare(s)
		var calls string
		trace(t, m.command(s.command), func(c call) verdict {
			if c.name != "create" && c.name != "remove" {
				calls += " " + c.name
			}
			return proceed
		})
		unpacks := name == "install" || name == "upgrade"
		if !strings.Contains(calls, "rename") || strings.Contains(calls, "write rename") || strings.HasSuffix(calls, "rename") ||
			unpacks && !strings.Contains(calls, "syncfs") {
			t.Errorf("%s:%s", name, calls)
		}
		m.run(uninstall)
	}
}

func TestAReallyFullDisk(t *testing.T) {
	home := os.Getenv("CRASH_DISK")
	if home == "" {
		home = t.TempDir()
		again := exec.Command("unshare", "-Urm", "sh", "-c", `mount -t tmpfs -o size=120m disk "$CRASH_DISK" && exec "$0" -test.run TestAReallyFullDisk`, os.Args[0])
		again.Env = append(os.Environ(), "CRASH_DISK="+home)
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	m, filler := machine{t, home}, filepath.Join(home, "filler")
	for name, s := range scenarios() {
		for _, free := range []int64{0, 8 << 10, 200 << 10, 2 << 20} {
			m.prepare(s)
			f, err := os.Create(filler)
			must(t, err)
			var size int64
			for block := make([]byte, 1<<20); err == nil; {
				var n int
				n, err = f.Write(block)
				size += int64(n)
			}
			must(t, f.Truncate(size-free))
			must(t, f.Close())
			out, err := m.command(s.command).CombinedOutput()
			if err != nil && (!strings.Contains(string(out), "space") || !strings.Contains(string(out), "hint:")) || err == nil && free == 0 && name != "uninstall" && name != "revoke" {
				t.Errorf("%s with %d bytes free: %v\n%s", name, free, err, out)
			}
			must(t, os.Remove(filler))
			m.recover(s, fmt.Sprintf("%s with %d bytes free", name, free), true)
		}
	}
}
