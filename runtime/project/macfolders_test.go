//go:build unix

package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
)

func TestMacFoldersThemselvesAreRefused(t *testing.T) {
	disk := folders.Real(t.TempDir())
	places := macFolders("darwin", "/Users/me")
	for i := range places {
		places[i].path = filepath.Join(disk, places[i].path)
	}
	want := map[string]bool{
		"/Users/me/Library": true, "/System": true, "/Library": true, "/private": true, "/private/tmp": true, "/System/Volumes/Data": true,
		"/Users/me/Library/Mobile Documents/app": false, "/private/tmp/app": false, "/Library/WebServer": false,
	}
	for dir := range want {
		if err := os.MkdirAll(disk+dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for dir, refused := range want {
		if why := objection(disk+dir, places); (why != "") != refused {
			t.Errorf("%s: %q", dir, why)
		}
	}
	if macFolders("linux", "/home/me") != nil {
		t.Error("Linux has macOS's list")
	}
}
