package removal

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestEntersNoMount(t *testing.T) {
	if tree := os.Getenv("REMOVAL_TREE"); tree != "" {
		if err := Tree(tree); !errors.Is(err, syscall.EBUSY) {
			t.Fatalf("got %v, want the mount point to be named as busy", err)
		}
		return
	}
	tree, outside := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(tree, "mount"), 0o755),
		os.WriteFile(filepath.Join(tree, "plain"), nil, 0o644), os.WriteFile(filepath.Join(outside, "file"), nil, 0o644))
	out, err := exec.Command("bwrap", "--dev-bind", "/", "/", "--bind", outside, filepath.Join(tree, "mount"),
		"--setenv", "REMOVAL_TREE", tree, os.Args[0], "-test.run=^TestEntersNoMount$").CombinedOutput()
	if err != nil {
		t.Fatalf("bwrap: %v\n%s", err, out)
	}
	if _, err := os.Stat(filepath.Join(tree, "plain")); err == nil {
		t.Error("the file beside the mount was left")
	}
	_, err = os.Stat(filepath.Join(outside, "file"))
	must(t, err)
}
