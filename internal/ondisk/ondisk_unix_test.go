//go:build unix

package ondisk

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestNoLinkIsFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("file", nil, 0o600), os.Mkdir("folder", 0o700), syscall.Mkfifo("pipe", 0o600),
		os.Symlink("file", "to-file"), os.Symlink("folder", "to-folder"), os.Symlink("nothing", "to-nothing")); err != nil {
		t.Fatal(err)
	}
	type answers struct{ exists, file, folder, link bool }
	for name, want := range map[string]answers{
		"nothing":    {},
		"file":       {exists: true, file: true},
		"folder":     {exists: true, folder: true},
		"pipe":       {exists: true},
		"to-file":    {exists: true, link: true},
		"to-folder":  {exists: true, link: true},
		"to-nothing": {exists: true, link: true},
	} {
		info, err := os.Lstat(name)
		if got := (answers{Exists(name), IsFile(name), IsFolder(name), err == nil && IsLink(info)}); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
