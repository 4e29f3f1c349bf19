//go:build unix

package folders

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRealFollowsALinkWhereverItLies(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(top+"/dir/sub", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("dir", top+"/link"); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/dir/sub": "/dir/sub", "/dir/no/such": "/dir/no/such", "/dir//sub/..": "/dir",
		"/link": "/dir", "/link/sub": "/dir/sub", "/link/no/such": "/dir/no/such",
	} {
		if got := Real(top + path); got != top+want {
			t.Errorf("Real(%s) is %s, not %s", path, got, want)
		}
	}
}
