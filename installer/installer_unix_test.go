//go:build unix

package installer

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/pathentry"
)

func TestModesIgnoreTheUmask(t *testing.T) {
	for _, mask := range []int{0, 0o077, 0o777} {
		o := newHome(t)
		old := syscall.Umask(mask)
		_, err := Install(t.Context(), o)
		syscall.Umask(old)
		must(t, err)
		l := o.Layout
		for path, want := range map[string]fs.FileMode{
			l.Home: 0o700, l.Record(): 0o600, l.Ledger(): 0o600, l.Settings("default"): 0o600, l.Work("default"): 0o700,
			l.Binary(): 0o755, l.Releases(): 0o755, filepath.Dir(pathentry.Link(l)): 0o755, l.User + "/.profile": 0o644,
		} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
				t.Errorf("umask %03o: %s is not %o: %v", mask, path, want, err)
			}
		}
	}
}

func TestUninstallLeavesWhatIsNotRuliths(t *testing.T) {
	o := newHome(t)
	l := &o.Layout
	l.Home, l.Data = l.User+"/private", l.User+"/stuff"
	for _, path := range []string{"private/logs/diary", "stuff/bin/tool", "stuff/work/thesis", "stuff/releases/1.0.0/x", ".profile", ".local/bin/rulith"} {
		write(t, filepath.Join(l.User, path), "mine")
	}
	must(t, os.Chmod(l.Home+"/logs", 0o700))
	before := snapshot(t, o)
	mustInstall(t, o)
	write(t, l.Work("default")+"/cache/file", "")
	must(t, os.Symlink(l.Data+"/work", l.Work("default")+"/out"), os.Chmod(l.Work("default")+"/cache", 0o500))
	write(t, l.Adapters("default")+"/total.mjs", "")

	if kept := mustUninstall(t, o, false).Kept; len(kept) != 2 || !ondisk.Exists(l.Settings("default")) || !ondisk.Exists(l.Adapters("default")+"/total.mjs") {
		t.Fatalf("kept %q", kept)
	}
	for _, purge := range []bool{false, true, true} {
		if again := mustUninstall(t, o, purge); again.Changed && !purge {
			t.Errorf("a second uninstall did %q", again.Changes)
		}
	}
	wantHome(t, o, before)
}

func TestSystemFolderMustBeRootsAlone(t *testing.T) {
	open := t.TempDir()
	must(t, os.Chmod(open, 0o777))
	places := map[string]fault.Code{open + "/rulith": fault.Unprotected, "/usr/lib/no-such-folder/rulith": 0}
	for _, dir := range slices.Sorted(maps.Keys(places)) {
		if err := checkRootOwns(folders.Layout{System: dir}); fault.CodeOf(err) != places[dir] {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
