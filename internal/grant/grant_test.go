package grant

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
)

// marker is a setting that, like a label, lies in the folder and moves with it.
type marker struct{ beforeApply func() error }

func (marker) read(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, "setting"))
	return string(text), err
}

func (m marker) apply(dir string) error {
	if m.beforeApply != nil {
		if err := m.beforeApply(); err != nil {
			return err
		}
	}
	return m.restore(dir, "writable")
}

func (marker) restore(dir, earlier string) error {
	return os.WriteFile(filepath.Join(dir, "setting"), []byte(earlier), 0o600)
}

type fixture struct {
	book
	t   *testing.T
	dir string
}

func newFixture(t *testing.T) *fixture {
	top := folders.Real(t.TempDir())
	f := &fixture{book{ledger.Ledger{Path: filepath.Join(top, "ledger.json")}, marker{}}, t, filepath.Join(top, "shop")}
	f.makeFolder("original")
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) makeFolder(setting string) {
	f.must(errors.Join(os.Mkdir(f.dir, 0o700), marker{}.restore(f.dir, setting)))
}

func (f *fixture) open(agent string) bool {
	added, err := f.give(f.t.Context(), agent, f.dir, func() error { return nil })
	if err != nil {
		f.t.Error(err)
	}
	return added
}

func (f *fixture) revoke(agent, dir string) {
	_, err := f.take(f.t.Context(), func(g Grant) bool { return g.Agent == agent && g.Path == dir })
	f.must(err)
}

func (f *fixture) expect(setting string, grants int) {
	f.t.Helper()
	got, _ := f.setting.read(f.dir)
	if all, err := f.list(); got != setting || len(all) != grants || err != nil {
		f.t.Fatalf("setting %q with grants %v (%v), want %q with %d", got, all, err, setting, grants)
	}
}

func TestSharedFolderIsRestoredByTheLastToLetGo(t *testing.T) {
	f := newFixture(t)
	open := map[string]bool{}
	for step := range 24 {
		agent := rapid.SampledFrom([]string{"a", "b", "c"}).Example(step)
		if rapid.Bool().Example(step + 100) {
			if added := f.open(agent); added == open[agent] {
				t.Fatalf("added is %v for an Agent that had it open: %v", added, open[agent])
			}
			open[agent] = true
		} else {
			f.revoke(agent, f.dir)
			delete(open, agent)
		}
		if len(open) > 0 {
			f.expect("writable", len(open))
		} else {
			f.expect("original", 0)
		}
	}
}

func TestOpensAtOnceAllKeepTheFirstValue(t *testing.T) {
	f := newFixture(t)
	var wg sync.WaitGroup
	for _, agent := range []string{"a", "b", "c", "a"} {
		wg.Go(func() { f.open(agent) })
	}
	wg.Wait()
	f.revoke("a", f.dir)
	f.revoke("c", f.dir)
	f.expect("writable", 1)
	f.revoke("b", f.dir)
	f.expect("original", 0)
}

func TestGrantIsWrittenDownFirstAndStruckOutIfItFails(t *testing.T) {
	f := newFixture(t)
	failure := errors.New("access denied")
	f.setting = marker{func() error {
		if all, _ := f.list(); len(all) != 1 || all[0].earlier != "original" {
			t.Errorf("before the change the ledger holds %v", all)
		}
		return failure
	}}
	for _, allowed := range []error{nil, failure} {
		if added, err := f.give(t.Context(), "a", f.dir, func() error { return allowed }); added || !errors.Is(err, failure) {
			t.Fatalf("got %v, %v", added, err)
		}
		f.expect("original", 0)
	}
}

func TestWhatTookAFoldersPlaceIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.open("a")
	f.open("b")
	all, _ := f.list()
	f.must(os.Rename(f.dir, f.dir+".old"))
	if got := all[0].State(); got != Missing {
		t.Errorf("a moved folder is %s", got)
	}
	f.makeFolder("newcomer")
	if got := all[0].State(); got != Replaced {
		t.Errorf("a replaced folder is %s", got)
	}
	f.revoke("b", f.dir)
	f.expect("newcomer", 1)
	if !f.open("a") {
		t.Error("opening the newcomer added nothing")
	}
	f.revoke("a", f.dir)
	f.expect("newcomer", 0)
}

func TestMovedFolderThatIsOpenedAgainKeepsItsFirstValue(t *testing.T) {
	f := newFixture(t)
	f.open("a")
	f.must(os.Rename(f.dir, f.dir+".new"))
	f.dir += ".new"
	f.open("a")
	f.revoke("a", f.dir)
	f.expect("original", 1)
}
