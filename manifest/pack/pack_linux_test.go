package pack

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/manifest"
)

func TestEveryCauseIsNamed(t *testing.T) {
	o := options(t, map[string]string{"a": "", "A": "", "aux.js": "", "key.pem": keyPEM(), "lib/x": ""})
	check(os.Symlink("a", filepath.Join(o.Dir, "to-file")))
	check(os.Symlink("lib", filepath.Join(o.Dir, "to-folder")))
	check(syscall.Mkfifo(filepath.Join(o.Dir, manifest.FileName), 0o600))
	refused(t, o, "a: collides with A", "aux.js", "secret key.pem", "link to-file -> a", "link to-folder -> lib", "special "+manifest.FileName)
}

func TestTooLarge(t *testing.T) {
	o := options(t, map[string]string{"sparse": ""})
	check(os.Truncate(filepath.Join(o.Dir, "sparse"), manifest.MaxBytes+1))
	refused(t, o, "with sparse it passes the limit")
}

func TestModesAndLinkedFolder(t *testing.T) {
	o := options(t, map[string]string{"run": "", "data": ""})
	check(os.Chmod(filepath.Join(o.Dir, "run"), 0o700))
	link := filepath.Join(t.TempDir(), "link")
	check(os.Symlink(o.Dir, link))
	o.Dir, o.Out = link, filepath.Join(o.Dir, "r.tgz")
	for range 2 {
		if m := packed(t, o); len(m.Files) != 2 || !m.Files["run"].Executable || m.Files["data"].Executable {
			t.Errorf("%s", m.Encode())
		}
	}
}

// npm's source and manual show PEM headers, and it has .npmrc files.
func TestRealPackageRaisesNoAlarm(t *testing.T) {
	npm, err := exec.LookPath("npm")
	if err != nil {
		t.Fatal("this test needs npm")
	}
	var sniff sniffer
	root := filepath.Dir(filepath.Dir(must(filepath.EvalSymlinks(npm))))
	seen := 0
	check(filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			seen++
			sniff.reset()
			must(sniff.Write(must(os.ReadFile(path))))
			if why := sniff.verdict(path); why != "" {
				t.Errorf("%s: %s", path, why)
			}
		}
		return err
	}))
	if seen < 100 {
		t.Errorf("only %d files in %s", seen, root)
	}
}
