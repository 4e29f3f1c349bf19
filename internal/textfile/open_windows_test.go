package textfile

import (
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

func TestReadWaitsForAFileThatIsBrieflyHeld(t *testing.T) {
	path := filepath.Join(t.TempDir(), "held")
	h, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_WRITE, 0, nil, windows.CREATE_NEW, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(20*time.Millisecond, func() { _ = windows.CloseHandle(h) })
	if _, err := Read(path, 1); err != nil {
		t.Fatal(err)
	}
}
