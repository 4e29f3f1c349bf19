package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAFailedWriteKeepsTheOldFileAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.json")
	if err := Write(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	full := errors.New("disk full")
	err := WriteFrom(path, io.MultiReader(strings.NewReader("ne"), iotest.ErrReader(full)), 0o600)
	if !errors.Is(err, full) || !strings.Contains(err.Error(), path+":") {
		t.Errorf("error = %v", err)
	}
	data, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); string(data) != "old" || len(entries) != 1 {
		t.Errorf("content %q, entries %v", data, entries)
	}
}

func TestSweepTakesOnlyItsOwnLeftovers(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a", TempPrefix("a") + "1", TempPrefix("b") + "1"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(filepath.Join(dir, "a"))
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || entries[0].Name() != TempPrefix("b")+"1" {
		t.Errorf("left %v", entries)
	}
}
