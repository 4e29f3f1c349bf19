package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func newLedger(t *testing.T, entries ...Entry) Ledger {
	l := Ledger{filepath.Join(t.TempDir(), "ledger.json")}
	if _, err := l.Add(t.Context(), entries...); err != nil {
		t.Fatal(err)
	}
	return l
}

func want(t *testing.T, l Ledger, entries ...Entry) {
	t.Helper()
	if got, err := l.Entries(); err != nil || !slices.Equal(got, entries) {
		t.Fatalf("got %v, %v; want %v", got, err, entries)
	}
}

func TestFirstEarlierValueStands(t *testing.T) {
	first := Entry{Kind: "mode", Path: "/p", Agent: "a", Earlier: "755"}
	other := Entry{Kind: "mode", Path: "/p", Agent: "b", Earlier: "700"}
	l := newLedger(t, first)
	added, err := l.Add(t.Context(), Entry{Kind: "mode", Path: "/p", Agent: "a", Earlier: "700"}, other)
	if err != nil || !slices.Equal(added, []Entry{other}) {
		t.Fatalf("added %v, %v", added, err)
	}
	want(t, l, first, other)
}

func TestUndoGoesBackwardsAndKeepsWhatItCannotUndo(t *testing.T) {
	fails, later := Entry{Kind: "k", Path: "fails"}, Entry{Kind: "k", Path: "later"}
	strange, unpicked := Entry{Kind: "strange", Path: "x"}, Entry{Kind: "k", Path: "y", Agent: "b"}
	l := newLedger(t, Entry{Kind: "k", Path: "old"}, fails, later, strange, unpicked, Entry{Kind: "k", Path: "new"})
	var order []string
	unknown, err := l.Undo(t.Context(), func(e Entry) bool { return e.Agent == "" }, Undoers{"k": func(_ context.Context, e Entry) error {
		if listed, _ := l.Entries(); !slices.Contains(listed, e) {
			t.Errorf("%s was struck out before it was undone", e.Path)
		}
		order = append(order, e.Path)
		return map[string]error{"fails": os.ErrPermission, "later": ErrKeep}[e.Path]
	}})
	if !errors.Is(err, os.ErrPermission) || errors.Is(err, ErrKeep) || !slices.Equal(unknown, []Entry{strange}) {
		t.Errorf("got %v, %v", unknown, err)
	}
	if !slices.Equal(order, []string{"new", "later", "fails", "old"}) {
		t.Errorf("order %v", order)
	}
	want(t, l, fails, later, strange, unpicked)
}

func TestWritersLoseNothing(t *testing.T) {
	l := newLedger(t)
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if _, err := l.Add(t.Context(), Entry{Kind: "k", Path: strconv.Itoa(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if entries, err := l.Entries(); len(entries) != 20 {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
}

func TestUnreadableLedgerIsNeverOverwritten(t *testing.T) {
	for text, damaged := range map[string]bool{
		`{"format":"rulith-ledger/2","entries":7}`:    false,
		`{"format":"rulith-ledger/1","entries":[{}]}`: true,
		`{"format":"rulith-ledger/1","entr`:           true,
		`{}`:                                          true,
	} {
		l := newLedger(t)
		if err := os.WriteFile(l.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := l.Add(t.Context(), Entry{Kind: "k", Path: "p"})
		after, _ := os.ReadFile(l.Path)
		if err == nil || errors.Is(err, ErrDamaged) != damaged || !strings.Contains(err.Error(), l.Path) || string(after) != text {
			t.Errorf("%s: got %v, and the file holds %s", text, err, after)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"format":"rulith-ledger/1","entries":[{"kind":"link","path":"/p","value":"/q"}]}`))
	f.Add([]byte(`{"format":"rulith-ledger/1","entries":[null]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := Ledger{}.parse(data)
		if err != nil {
			return
		}
		saved, _ := json.Marshal(document{format, entries})
		if again, err := (Ledger{}).parse(saved); err != nil || !slices.Equal(again, entries) {
			t.Fatalf("%+v came back as %+v, %v", entries, again, err)
		}
		for _, e := range entries {
			if e.Kind == "" || e.Path == "" {
				t.Fatalf("accepted %+v", e)
			}
		}
	})
}
