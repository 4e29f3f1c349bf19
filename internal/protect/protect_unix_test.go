//go:build unix

package protect

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/testcheck"
)

var must = testcheck.Must

func put(t *testing.T, path string, mode fs.FileMode) string {
	t.Helper()
	must(t, MakeDir(filepath.Dir(path)))
	must(t, os.WriteFile(path, []byte("x"), 0o600))
	must(t, os.Chmod(path, mode))
	return path
}

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Mode().Perm()
}

func TestCheckOnlyLooksAndRepairTightens(t *testing.T) {
	root := filepath.Join(t.TempDir(), "home")
	file := put(t, filepath.Join(root, "agents", "a", "local.json"), 0o600)
	npm := put(t, filepath.Join(root, "app", "cli.js"), 0o755)
	must(t, Check([]string{root, root + "-missing"}))

	must(t, os.Chmod(file, 0o640))
	must(t, os.Chmod(filepath.Dir(file), 0))
	must(t, os.Chmod(root, 0o755))
	if err := Check([]string{root}); fault.CodeOf(err) != fault.Unprotected || modeOf(t, root) != 0o755 {
		t.Fatalf("Check: %v", err)
	}
	mended, err := Repair([]string{root})
	must(t, err)
	if len(mended) != 3 || modeOf(t, root) != 0o700 || modeOf(t, file) != 0o600 {
		t.Errorf("mended %q", mended)
	}
	if modeOf(t, npm) != 0o755 {
		t.Error("a file of the npm package was changed")
	}
}

func TestOtherNamesAreRefusedAndLeftAlone(t *testing.T) {
	for want, link := range map[string]func(string, string) error{"leads out": os.Symlink, "hard link": os.Link} {
		outside := put(t, filepath.Join(t.TempDir(), "outside"), 0o644)
		root := filepath.Join(t.TempDir(), "home")
		must(t, MakeDir(root))
		must(t, link(outside, filepath.Join(root, "local.json")))
		_, err := Repair([]string{root})
		if fault.CodeOf(err) != fault.Unprotected || !strings.Contains(fault.From(err).Text(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		if modeOf(t, outside) != 0o644 {
			t.Errorf("%s: the file outside was changed", want)
		}
	}
}

func TestTheFolderItselfMayBeALink(t *testing.T) {
	file := put(t, filepath.Join(t.TempDir(), "real", "local.json"), 0o644)
	must(t, os.Symlink("local.json", filepath.Join(filepath.Dir(file), "inside")))
	root := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(filepath.Dir(file), root))
	if mended, err := Repair([]string{root}); err != nil || len(mended) != 1 {
		t.Errorf("mended %q, %v", mended, err)
	}
}

func TestAnotherOwnerCannotBeMended(t *testing.T) {
	if flaw := judge("/r", "/r/f", 0o600, 4001, 4001, false); flaw != nil {
		t.Errorf("own file: %+v", flaw)
	}
	flaw := judge("/r", "/r/f", 0o600, 4002, 4001, false)
	if flaw == nil || flaw.mend != nil || !strings.Contains(flaw.Fix, "chown") {
		t.Errorf("another's file: %+v", flaw)
	}
	if fix := judge("/r", "/r", fs.ModeDir|0o700, 4001, 0, false).Fix; !strings.Contains(fix, "without sudo") || strings.Contains(fix, "chown") {
		t.Errorf("root is told of an account's folder: %s", fix)
	}
	if fix := judge("/r", "/r", fs.ModeDir|0o700, 0, 4001, false).Fix; !strings.Contains(fix, "chown") || strings.Contains(fix, "run rulith as") {
		t.Errorf("an account is told of root's folder: %s", fix)
	}
}

func TestMakeDirIgnoresTheUmask(t *testing.T) {
	base := t.TempDir()
	for name, umask := range map[string]int{"open": 0, "closed": 0o777} {
		dir := filepath.Join(base, name, "inner")
		old := syscall.Umask(umask)
		err := MakeDir(dir)
		syscall.Umask(old)
		must(t, err)
		if modeOf(t, dir) != 0o700 || modeOf(t, filepath.Dir(dir)) != 0o700 {
			t.Errorf("umask %o: mode %o", umask, modeOf(t, dir))
		}
	}
}
