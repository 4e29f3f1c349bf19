package installer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/pathentry"
	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/internal/testcheck"
	"github.com/rulith-dev/rulith/internal/testrole"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/manifest/trust"
	"github.com/rulith-dev/rulith/runtime/worker/audit"
)

var must = testcheck.Must

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755), removal.Tree(path), os.WriteFile(path, []byte(content), 0o600))
}

// newHome is the options that install release 1.0.0 into an empty home.
func newHome(t *testing.T) Options {
	base := t.TempDir()
	home := filepath.Join(base, "hôme 100% $x")
	must(t, os.Mkdir(home, 0o755))
	t.Cleanup(func() { must(t, removal.Tree(home)) })
	env := map[string]string{"HOME": home, "USERPROFILE": home, "RULITH_SYSTEM": filepath.Join(base, "system"), "PATH": os.Getenv("PATH")}
	o := Options{NoService: true, Getenv: func(name string) string { return env[name] }}
	o.Terminal.Confirm = func(context.Context, Question) (bool, error) { return true, nil }
	var err error
	o.Layout, err = folders.Resolve(o.Getenv)
	must(t, err)
	return withRelease(t, o, "1.0.0")
}

func withRelease(t *testing.T, o Options, version string) Options {
	archive, key := releasetest.Signed(t, version, testrole.Files())
	pin, err := trust.LoadKey(key)
	must(t, err)
	o.Source, o.Policy = archive, release.Policy{Trust: trust.Set{pin}}
	return o
}

func mustInstall(t *testing.T, o Options) *Result {
	t.Helper()
	result, err := Install(t.Context(), o)
	must(t, err)
	return result
}

func mustUninstall(t *testing.T, o Options, purge bool) Removal {
	t.Helper()
	result, err := Uninstall(t.Context(), UninstallOptions{Layout: o.Layout, Purge: purge, Getenv: o.Getenv, Terminal: o.Terminal})
	must(t, err)
	return result
}

func verifiedVersion(t *testing.T, l folders.Layout) string {
	t.Helper()
	record, err := installed.Load(l)
	must(t, err)
	_, err = record.Verify(t.Context(), l)
	must(t, err)
	return record.Current.Version
}

// snapshot is the name, mode and content of everything in the home.
func snapshot(t *testing.T, o Options) []string {
	var lines []string
	must(t, filepath.Walk(o.Layout.User, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() && info.Size() < 1<<20 {
			data, _ := os.ReadFile(path)
			content = fmt.Sprintf("%x", sha256.Sum256(data))
		}
		lines = append(lines, fmt.Sprint(strings.TrimPrefix(path, o.Layout.User), " ", info.Mode(), " ", content))
		return nil
	}))
	return lines
}

func wantHome(t *testing.T, o Options, want []string) {
	t.Helper()
	if got := snapshot(t, o); !slices.Equal(got, want) {
		t.Fatalf("the home holds\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// runSteps takes the first n steps and then the extra ones, and stops there.
func runSteps(t *testing.T, o Options, n int, extra ...step) error {
	in := &install{Options: o}
	var err error
	in.transaction, err = begin(t.Context(), o.Layout, false, false, Terminal{})
	must(t, err)
	defer in.end()
	return in.run(t.Context(), append(in.steps()[:n:n], extra...)...)
}

func TestFailureAtEachStepUndoesAll(t *testing.T) {
	fresh, used := newHome(t), newHome(t)
	mustInstall(t, used)
	write(t, used.Layout.Binary(), "an older rulith")
	used = withRelease(t, used, "2.0.0")
	for _, o := range []Options{fresh, used} {
		before := snapshot(t, o)
		for n := range len(new(install).steps()) + 1 {
			if err := runSteps(t, o, n, func(context.Context) error { return syscall.ENOSPC }); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("after step %d: %v", n, err)
			}
			wantHome(t, o, before)
		}
	}
}

func TestStopAtEachStepIsFinishedOrUndone(t *testing.T) {
	o := newHome(t)
	before := snapshot(t, o)
	write(t, filepath.Join(o.Layout.Home, lockName), "")
	mustUninstall(t, o, false)
	wantHome(t, o, before)
	for n := range len(new(install).steps()) + 1 {
		must(t, runSteps(t, o, n))
		mustUninstall(t, o, true)
		wantHome(t, o, before)

		must(t, runSteps(t, o, n))
		mustInstall(t, o)
		must(t, runSteps(t, withRelease(t, o, "2.0.0"), n))
		verifiedVersion(t, o.Layout)
		mustUninstall(t, o, true)
		wantHome(t, o, before)
	}
}

func TestDryRunListsWhatInstallDoes(t *testing.T) {
	o := newHome(t)
	before := snapshot(t, o)
	o.DryRun = true
	planned := mustInstall(t, o)
	wantHome(t, o, before)
	o.DryRun = false
	done := mustInstall(t, o)
	if !slices.EqualFunc(planned.Changes, done.Changes, func(plan, did string) bool { return strings.HasPrefix(did, plan) }) {
		t.Fatalf("planned %q\ndid %q", planned.Changes, done.Changes)
	}
}

func TestInstallAgainRepairsOrChangesNothing(t *testing.T) {
	o := newHome(t)
	l := o.Layout
	damages := map[string]func(*Result){
		"release byte": func(r *Result) {
			path := filepath.Join(r.Release.Path, testrole.Agent)
			must(t, os.Chmod(path, 0o644), os.WriteFile(path, []byte("x"), 0))
		},
		"record":  func(*Result) { write(t, l.Record(), "{") },
		"ledger":  func(*Result) { write(t, l.Ledger(), "{") },
		"program": func(*Result) { write(t, l.Binary(), "x") },
	}
	if runtime.GOOS != "windows" {
		damages["link"] = func(*Result) { must(t, os.Remove(pathentry.Link(l))) }
		damages["mode"] = func(*Result) { must(t, os.Chmod(l.Home, 0o755)) }
	}
	for name, damage := range damages {
		damage(mustInstall(t, o))
		if !mustInstall(t, o).Changed {
			t.Errorf("%s: not repaired", name)
		}
		verifiedVersion(t, l)
		whole := snapshot(t, o)
		if again := mustInstall(t, o); again.Changed || len(releaseFolders(l.Releases())) != 1 {
			t.Errorf("%s: then changed %q, with releases %q", name, again.Changes, releaseFolders(l.Releases()))
		}
		wantHome(t, o, whole)
	}
}

func TestKeepsOnePreviousRelease(t *testing.T) {
	o := newHome(t)
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		mustInstall(t, withRelease(t, o, version))
	}
	record, err := installed.Load(o.Layout)
	must(t, err)
	if kept := releaseFolders(o.Layout.Releases()); len(kept) != 2 || record.Previous.Version != "2.0.0" || verifiedVersion(t, o.Layout) != "3.0.0" {
		t.Fatalf("kept %q for %+v", kept, record)
	}
}

func TestRefusesAnotherPlatform(t *testing.T) {
	in := &install{}
	for platform, want := range map[string]fault.Code{"plan9/arm": fault.Unverified, runtime.GOOS + "/" + runtime.GOARCH: 0} {
		if err := in.accept(t.Context(), release.Summary{Platform: platform}, "", origin{}, false); fault.CodeOf(err) != want {
			t.Errorf("%s: %v", platform, err)
		}
	}
}

func TestInstallsAtOnceTakeTurns(t *testing.T) {
	o := newHome(t)
	before := snapshot(t, o)
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if _, err := Install(t.Context(), o); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if verifiedVersion(t, o.Layout); len(releaseFolders(o.Layout.Releases())) != 1 {
		t.Error("the release was unpacked more than once")
	}
	mustUninstall(t, o, true)
	wantHome(t, o, before)
}

func TestUninstallNeedsNeitherRecordNorLedger(t *testing.T) {
	o := newHome(t)
	l := o.Layout
	must(t, os.MkdirAll(filepath.Dir(l.Data), 0o755), os.MkdirAll(filepath.Dir(pathentry.Link(l)), 0o755))
	before := snapshot(t, o)
	for _, damage := range []func(string){
		func(path string) { write(t, path, "\x00\x00\x00") },
		func(path string) { must(t, os.Remove(path)) },
	} {
		mustInstall(t, o)
		damage(l.Record())
		damage(l.Ledger())
		mustUninstall(t, o, true)
		wantHome(t, o, before)
	}
}

func TestUninstallWithoutALedgerKnowsItsFilesInAChosenHome(t *testing.T) {
	o := newHome(t)
	l := &o.Layout
	l.Home = filepath.Join(l.User, "chosen")
	mustInstall(t, o)
	log, err := audit.Open(*l, "default", nil)
	must(t, err)
	must(t, log.Add(audit.Call{Tool: "run_command"}))
	// As a supervisor that was killed leaves them.
	for _, path := range []string{l.ControlSocket(), l.WorkerSocket("default"), l.AgentSocket("default"), filepath.Join(l.Logs(), "rulith.log.1")} {
		write(t, path, "")
	}
	must(t, os.Remove(l.Ledger()))
	mustUninstall(t, o, true)
	if left := append(matching(l.Run(), "*"), matching(l.Logs(), "*")...); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestUninstallKeepsAnEntryItDoesNotKnow(t *testing.T) {
	o := newHome(t)
	mustInstall(t, o)
	book, strange := ledgerOf(o.Layout, false), ledger.Entry{Kind: "from-the-future", Path: "/x"}
	_, err := book.Add(t.Context(), strange)
	must(t, err)
	warnings := mustUninstall(t, o, true).Warnings
	if entries, _ := book.Entries(); !slices.Contains(entries, strange) || len(warnings) != 1 || ondisk.Exists(o.Layout.Binary()) {
		t.Fatalf("left %v, warned %v", entries, warnings)
	}
}
