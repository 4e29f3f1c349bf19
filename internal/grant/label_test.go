package grant

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/winsec"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// shop is a repository with another folder in it, each with something of its own to restore.
func shop(drive string) *model {
	m := newModel(drive, "/shop/", "/shop/a", "/shop/.git/", "/shop/.git/config", "/shop/.git/hooks/", "/shop/.git/hooks/pre-commit",
		"/shop/web/", "/shop/web/b", "/other/", "/other/c")
	m.nodes["/shop/.git/config"].label = "(ML;;NWNX;;;ME)"
	m.nodes["/shop/web"].label = "(ML;OICI;NWNR;;;ME)"
	m.nodes["/other"].dacl = `(XA;;FR;;;WD;(@User.Title=="a;b)"))`
	m.inherit("/shop/web/b", true, false)
	m.inherit("/other/c", true, true)
	return m
}

func (m *model) git(dir string) (git Git) {
	for _, name := range []string{dir + "/.git/config", dir + "/.git/hooks"} {
		if m.nodes[name] != nil {
			git.Guarded = append(git.Guarded, name)
		}
	}
	return git
}

func (m *model) open(agent, dir string) error {
	_, err := m.book().give(context.Background(), agent, dir, func() (Git, error) { return m.git(dir), nil })
	return err
}

func (m *model) revoke(agent, dir string) error {
	_, err := m.book().take(context.Background(), func(g Grant) bool { return g.Agent == agent && g.Path == dir })
	return err
}

// command is the checks that come before one.
func (m *model) command(agent, dir string) error {
	grants, err := m.book().list()
	for _, g := range grants {
		if g.Agent == agent && g.Path == dir {
			if err := checkLabel(m, g); err != nil {
				return err
			}
			return m.book().guard(context.Background(), agent, dir, m.git(dir))
		}
	}
	return fmt.Errorf("not granted (%w)", err)
}

// expectRestored uninstalls.
func (m *model) expectRestored(t *testing.T, original map[string]string, story string) {
	t.Helper()
	m.failAt = 0
	_, err := m.book().take(t.Context(), func(Grant) bool { return true })
	if now := m.descriptors(); err != nil || len(m.entries) > 0 || !maps.Equal(now, original) {
		t.Fatalf("%s: %v, with the ledger %v\n got %v\nwant %v", story, err, m.entries, now, original)
	}
}

type action struct{ verb, agent, dir string }

var actions = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) action {
	return action{
		rapid.SampledFrom([]string{"open", "open", "open", "revoke", "revoke", "command", "move"}).Draw(t, "verb"),
		rapid.SampledFrom([]string{"a", "b"}).Draw(t, "agent"),
		rapid.SampledFrom([]string{"/shop", "/shop/web", "/other", "/moved"}).Draw(t, "dir"),
	}
}), 6, 12)

func (m *model) do(a action) error {
	switch a.verb {
	case "open":
		return m.open(a.agent, a.dir)
	case "revoke":
		return m.revoke(a.agent, a.dir)
	case "command":
		return m.command(a.agent, a.dir)
	}
	if m.nodes["/other"] != nil {
		m.move("/other", "/moved")
	} else {
		m.move("/moved", "/other")
	}
	return nil
}

func TestLabelsAreRestoredExactlyAfterAFailureOrCrashAtEveryStep(t *testing.T) {
	for seed := range 16 {
		story, drive := actions.Example(seed), []string{systemDrive, dataDrive}[seed%2]
		for failAt, reached := 1, true; reached; failAt++ {
			for _, crash := range []bool{false, true} {
				m := shop(drive)
				original := m.descriptors()
				m.failAt, m.crash = failAt, crash
				name := fmt.Sprintf("seed %d, step %d, crash %v: %v", seed, failAt, crash, story)
				m.afterStep = func() {
					if m.low("/shop/.git/hooks") || m.low("/shop/.git/hooks/pre-commit") || m.low("/shop/.git/config") {
						t.Fatalf("%s: git's files became writable", name)
					}
				}
				for _, a := range story {
					_ = m.do(a)
					if m.steps >= failAt {
						m.failAt = 0 // the next process
					}
				}
				reached = m.steps >= failAt
				m.expectRestored(t, original, name)
			}
		}
	}
}

func TestExactlyWhatIsOpenIsWritable(t *testing.T) {
	for seed := range 200 {
		m, open := shop([]string{systemDrive, dataDrive}[seed%2]), map[action]bool{}
		for _, a := range actions.Example(seed) {
			if a.verb == "move" || a.dir == "/moved" {
				continue
			}
			key, ledger, disk := action{"", a.agent, a.dir}, slices.Clone(m.entries), m.descriptors()
			if err := m.do(a); (err == nil) != (a.verb != "command" || open[key]) {
				t.Fatalf("seed %d, %v: %v", seed, a, err)
			}
			if a.verb != "revoke" && open[key] && (!slices.Equal(ledger, m.entries) || !maps.Equal(disk, m.descriptors())) && a.dir != "/shop/web" {
				t.Fatalf("seed %d: %v changed something in an open project", seed, a)
			}
			if a.verb != "command" {
				open[key] = a.verb == "open"
			}
			for dir, file := range map[string]string{"/shop": "/shop/a", "/shop/web": "/shop/web/b", "/other": "/other/c"} {
				if want := open[action{"", "a", dir}] || open[action{"", "b", dir}]; m.low(file) != want {
					t.Fatalf("seed %d, after %v: %s is writable: %v", seed, a, file, !want)
				}
			}
		}
	}
}

func TestInnerProjectOutlivesTheRightThatTheOuterGaveIt(t *testing.T) {
	m := newModel(dataDrive, "/p/", "/p/in/", "/p/in/f")
	original := m.descriptors()
	must(t, m.open("a", "/p"))
	must(t, m.open("a", "/p/in"))
	must(t, m.revoke("a", "/p"))
	if m.low("/p") || !m.low("/p/in/f") || m.nodes["/p/in"].mayLabel() {
		t.Fatal(m.descriptors())
	}
	m.expectRestored(t, original, "inner last")
}

func TestNoCommandIsGivenAHalfLabelledProject(t *testing.T) {
	for _, verb := range []string{"open", "revoke"} {
		for failAt := 1; ; failAt++ {
			m := shop(dataDrive)
			if verb == "revoke" {
				must(t, m.open("a", "/shop"))
			}
			m.steps, m.failAt, m.crash = 0, failAt, true
			if m.do(action{verb, "a", "/shop"}) == nil {
				break
			}
			m.failAt = 0
			if m.command("a", "/shop") == nil && !m.low("/shop/a") {
				t.Fatalf("%s cut short at step %d lets a command run", verb, failAt)
			}
			must(t, m.open("a", "/shop"))
			if err := m.command("a", "/shop"); err != nil || !m.low("/shop/a") {
				t.Fatalf("opening does not mend %s cut short at step %d: %v", verb, failAt, err)
			}
		}
	}
}

func TestLostLabelRefusesCommands(t *testing.T) {
	m := shop(systemDrive)
	must(t, m.open("a", "/shop"))
	must(t, m.command("a", "/shop"))
	m.nodes["/shop"].label = ""
	if err := m.command("a", "/shop"); err == nil || !strings.Contains(err.Error(), "lost its low integrity label") {
		t.Fatal(err)
	}
}

func TestRepositoryMadeAfterTheOpenIsGuarded(t *testing.T) {
	m := newModel(dataDrive, "/p/")
	must(t, m.open("a", "/p"))
	m.create("/p/.git/")
	m.create("/p/.git/hooks/")
	for range 3 {
		m.create("/p/.git/config") // anew, as `git config` does
		if !m.low("/p/.git/config") {
			t.Fatal("a new file is not writable to begin with")
		}
		must(t, m.command("a", "/p"))
		if grants, _ := m.book().list(); m.low("/p/.git/config") || m.low("/p/.git/hooks") || len(grants[0].marks) != 3 {
			t.Fatal(m.descriptors(), grants)
		}
	}
	m.expectRestored(t, func() map[string]string {
		fresh := newModel(dataDrive, "/p/", "/p/.git/", "/p/.git/hooks/", "/p/.git/config", "/p/.git/config", "/p/.git/config")
		return fresh.descriptors()
	}(), "late repository")
}

func TestWhatCannotBeLabelledIsRefusedAndLeavesNothing(t *testing.T) {
	for want, spoil := range map[string]func(*model){
		"does not keep integrity labels": func(m *model) { m.forgetful = true },
		"permission denied":              func(m *model) { m.foreign = true },
	} {
		m := shop(dataDrive)
		original := m.descriptors()
		spoil(m)
		err := m.open("a", "/shop")
		if fault.CodeOf(err) != fault.Unprotected || !strings.Contains(err.Error(), want) || len(m.entries) > 0 || !maps.Equal(original, m.descriptors()) {
			t.Errorf("want %q, got %v with %v", want, err, m.entries)
		}
	}
}

func TestGuardedHooksCannotBeOpened(t *testing.T) {
	m := shop(systemDrive)
	must(t, m.open("a", "/shop"))
	if err := m.open("b", "/shop/.git/hooks"); fault.CodeOf(err) != fault.Unprotected || m.low("/shop/.git/hooks") {
		t.Fatal(err)
	}
}

func TestRevokeNamesWhatItCouldNotFind(t *testing.T) {
	m := shop(systemDrive)
	must(t, m.open("a", "/shop"))
	m.unplugged = true
	taken, err := m.book().take(t.Context(), func(Grant) bool { return true })
	if err != nil || len(taken) != 1 || !slices.Equal(taken[0].Left, []string{"/shop"}) {
		t.Fatal(taken, err)
	}
}

func TestCallsAndLedgerMatchTheGoldenFile(t *testing.T) {
	const dir = `/it's "a" (A;;FA;;;WD) $x %y% é`
	m := newModel(dataDrive, dir+"/", dir+"/.git/", dir+"/.git/config", dir+"/.git/hooks/")
	m.nodes[dir].label, m.nodes[dir].dacl = "(ML;OICI;NWNX;;;ME)", `(D;;FW;;;BG)(XA;;FR;;;WD;(@User.Title=="a;b)"))`
	must(t, m.open("a", dir))
	must(t, m.revoke("a", dir))
	got := strings.Join(append(m.calls, LeftAdvice(dir),
		"credential folder "+winsec.CredentialDACL(me, true)+winsec.CredentialLabel(true),
		"credential file   "+winsec.CredentialDACL(me, false)+winsec.CredentialLabel(false), ""), "\n")
	golden := filepath.Join("testdata", "sddl.golden")
	if *update {
		must(t, os.WriteFile(golden, []byte(got), 0o600))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestWatchReportsAsTheChangeSpreads(t *testing.T) {
	dir := t.TempDir()
	for i := range 2 * sampleEvery {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), nil, 0o600))
	}
	var reports [][2]int64
	looks := 0
	watch(t.Context(), dir, func(done, total int64) { reports = append(reports, [2]int64{done, total}) },
		func(string) bool { looks++; return looks != 2 })
	if want := [][2]int64{{100, 200}, {200, 200}}; !slices.Equal(reports, want) {
		t.Fatalf("got %v, want %v", reports, want)
	}
}
