package grant

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func anything() (Git, error) { return Git{}, nil }

// onDisk is a real ledger and a real folder, without labels.
func onDisk(t *testing.T) (b book, dir string) {
	top := folders.Real(t.TempDir())
	dir = filepath.Join(top, "shop")
	must(t, os.Mkdir(dir, 0o700))
	return book{store: ledger.Ledger{Path: filepath.Join(top, "ledger.json")}, identify: identify}, dir
}

func TestOpensAtOnceGiveOneGrantToEachAgent(t *testing.T) {
	b, dir := onDisk(t)
	var wg sync.WaitGroup
	for _, agent := range []string{"a", "b", "c", "a"} {
		wg.Go(func() {
			if _, err := b.give(t.Context(), agent, dir, anything); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if all, err := b.list(); len(all) != 3 {
		t.Fatalf("got %v, %v", all, err)
	}
}

func TestRefusalGrantsNothingAndOtherKindsStay(t *testing.T) {
	b, dir := onDisk(t)
	other := ledger.Entry{Kind: "file", Path: dir}
	_, err := b.store.(ledger.Ledger).Add(t.Context(), other)
	must(t, err)
	refusal := errors.New("no")
	if added, err := b.give(t.Context(), "a", dir, func() (Git, error) { return Git{}, refusal }); added || !errors.Is(err, refusal) {
		t.Fatalf("got %v, %v", added, err)
	}
	_, err = b.give(t.Context(), "b", dir, anything)
	must(t, err)
	if taken, err := b.take(t.Context(), func(Grant) bool { return true }); len(taken) != 1 || taken[0].Agent != "b" {
		t.Fatalf("took %v, %v", taken, err)
	}
	if entries, err := b.store.Entries(); len(entries) != 1 || entries[0] != other {
		t.Fatalf("the ledger holds %v, %v", entries, err)
	}
}

func TestStateTellsAFolderFromWhatTookItsPlace(t *testing.T) {
	b, dir := onDisk(t)
	open := func() Grant {
		t.Helper()
		added, err := b.give(t.Context(), "a", dir, anything)
		all, _ := b.list()
		if !added || len(all) != 1 || all[0].State() != Intact {
			t.Fatalf("added is %v (%v), with %v", added, err, all)
		}
		return all[0]
	}
	first := open()
	must(t, os.Rename(dir, dir+".old"))
	if got := first.State(); got != Missing {
		t.Errorf("a moved folder is %s", got)
	}
	must(t, os.Mkdir(dir, 0o700))
	if got := first.State(); got != Replaced {
		t.Errorf("a replaced folder is %s", got)
	}
	open()
}
