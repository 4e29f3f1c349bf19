package winsec

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"golang.org/x/sys/windows"
)

func TestLocateTellsMovedFromDeleted(t *testing.T) {
	top, err := FinalPath(t.TempDir())
	if err = errors.Join(err, os.Mkdir(top+`\old`, 0o700)); err != nil {
		t.Fatal(err)
	}
	h, err := Open(top+`\old`, windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		t.Fatal(err)
	}
	id, _, err := Identity(h)
	if err = errors.Join(err, windows.CloseHandle(h), os.Rename(top+`\old`, top+`\new`)); err != nil {
		t.Fatal(err)
	}
	path, err := Locate(top+`\old`, id)
	if path != top+`\new` {
		t.Errorf("moved: %q, %v", path, err)
	}
	if err := os.Remove(top + `\new`); err != nil {
		t.Fatal(err)
	}
	if path, err := Locate(top+`\old`, id); err == nil || !errors.Is(err, fs.ErrNotExist) && !IsWine() {
		t.Errorf("deleted: %q, %v", path, err)
	}
}
