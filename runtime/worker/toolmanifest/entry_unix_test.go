//go:build unix

package toolmanifest

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
)

func TestResolveStaysUnderTheRoot(t *testing.T) {
	root, other := folders.Real(t.TempDir()), t.TempDir()
	if err := errors.Join(os.WriteFile(root+"/x", nil, 0o700), os.WriteFile(other+"/x", nil, 0o700),
		os.Symlink("x", root+"/in"), os.Symlink(other, root+"/out"), os.Mkdir(root+"/dir", 0o700)); err != nil {
		t.Fatal(err)
	}
	if path, err := (Tool{Entry: "in"}).Resolve(root); path != root+"/x" {
		t.Errorf("a link within the root: %q, %v", path, err)
	}
	for entry, want := range map[string]string{"out/x": "leads out", "dir": "not a regular file", "none": "cannot be found"} {
		if _, err := (Tool{Entry: entry}).Resolve(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}
