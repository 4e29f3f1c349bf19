package pathentry

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
)

const bin = `C:\Users\Tëster & Co\Rulith\bin`

func FuzzListIsRestoredExactly(f *testing.F) {
	for _, seed := range []string{"", ";", `C:\a`, `C:\a;`, `;;%USERPROFILE%\x; "C:\b;c" ;`, bin} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		longer, err := List(text).With(bin)
		if err != nil && len(text) > maxList/2 {
			return
		}
		if err != nil || !longer.Has(bin) || longer.Without(bin) != List(text) {
			t.Fatalf("%q became %q, %v", text, longer, err)
		}
	})
}

func TestListKeepsLaterEdits(t *testing.T) {
	for before, want := range map[List]List{
		`x;` + bin + `;%y%;`:                      `x;%y%;`,
		`x;"` + List(strings.ToUpper(bin)) + `\"`: `x`,
		bin + `2;` + bin + `\sub`:                 bin + `2;` + bin + `\sub`,
	} {
		if got := before.Without(bin); got != want || got.Has(bin) {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestListRefusesWhatWouldChangeItsMeaning(t *testing.T) {
	for dir, list := range map[string]List{`C:\a;b`: "x", `C:\100%`: "%x%", bin: List(strings.Repeat("x", maxList))} {
		if got, err := list.With(dir); err == nil || got != list {
			t.Errorf("%s was added", dir)
		}
	}
}

func TestZshProfileIsTheOneThatATerminalReads(t *testing.T) {
	for goos, want := range map[string]string{"darwin": ".zprofile", "linux": ".zshrc"} {
		if got := zshProfile(folders.Layout{}, func(string) string { return "" }, goos); filepath.Base(got) != want {
			t.Errorf("%s: got %s", goos, got)
		}
	}
}
