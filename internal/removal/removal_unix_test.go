//go:build unix

package removal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/rulith-dev/rulith/internal/testcheck"
)

var must = testcheck.Must

func TestRemovesClosedFoldersAndFollowsNoLink(t *testing.T) {
	base := t.TempDir()
	at := func(name string) string { return filepath.Join(base, name) }
	must(t, os.MkdirAll(at("tree/a/b"), 0o755), os.Mkdir(at("outside"), 0o755),
		os.WriteFile(at("outside/file"), nil, 0o644), os.WriteFile(at("tree/a/b/file"), nil, 0),
		os.Symlink(at("outside"), at("tree/a/out")), os.Symlink("outside", at("link")),
		os.Chmod(at("tree/a/b"), 0), os.Chmod(at("tree/a"), 0o555))
	for _, name := range []string{"tree", "tree", "link", "never/there"} {
		must(t, Tree(at(name)))
		if _, err := os.Lstat(at(name)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s is still there: %v", name, err)
		}
	}
	_, err := os.Stat(at("outside/file"))
	must(t, err)
}
