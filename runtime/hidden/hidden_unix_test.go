//go:build unix

package hidden

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
)

func TestPaths(t *testing.T) {
	home := folders.Real(t.TempDir())
	at := func(name string) string { return filepath.Join(home, name) }
	err := errors.Join(os.Mkdir(at(".kube"), 0o700), os.Symlink(os.DevNull, at(".bash_history")), os.Symlink("keys", at(".ssh")), os.Mkdir(at("keys"), 0o700))
	for name, mode := range map[string]fs.FileMode{"private": 0o600, "readable": 0o644, "program": 0o755} {
		err = errors.Join(err, os.WriteFile(at(name), nil, mode), os.Chmod(at(name), mode), os.Symlink(at(name), at(".kube/"+name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"DOCKER_CONFIG": home, "KUBECONFIG": at("one") + ":" + at("two"), "CARGO_HOME": at("rust")}
	isolation := settings.Isolation{AllowRead: []string{"~/.aws", "~/.netrc"}, Hide: []string{"~/tax", "~/.netrc"}}
	paths := Paths(home, isolation, func(name string) string { return env[name] })
	for name, want := range map[string]bool{
		".gnupg": true, "keys": true, "private": true, "readable": true, "program": false,
		"one": true, "two": true, "rust/credentials.toml": true, "rust": false, ".": false,
		".aws": false, ".netrc": true, "tax": true,
	} {
		if got := slices.Contains(paths, at(name)); got != want {
			t.Errorf("%s: hidden is %v, want %v", name, got, want)
		}
	}
	if slices.Contains(paths, os.DevNull) {
		t.Error("the null device is hidden")
	}
}

func TestLinksThatLeadNowhereYet(t *testing.T) {
	home := folders.Real(t.TempDir())
	at := func(name string) string { return filepath.Join(home, name) }
	if err := os.MkdirAll(at("deep/er"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{
		".netrc": "dotfiles/netrc", ".config": at("first"), "first": "second/config", ".aws": ".aws/loop",
		"short": "deep/er", ".pgpass": "short/../pgpass", "loose": "later/on", ".npmrc": "loose/../npmrc",
	} {
		if err := os.Symlink(target, at(link)); err != nil {
			t.Fatal(err)
		}
	}
	paths := Paths(home, settings.Isolation{}, func(string) string { return "" })
	for name, want := range map[string]bool{
		".netrc": true, "dotfiles/netrc": true, "dotfiles": false, "second/config/gh": true, "second/config": false, ".aws": true,
		"deep/pgpass": true, "pgpass": false, "later/npmrc": true, "npmrc": false,
	} {
		if got := slices.Contains(paths, at(name)); got != want {
			t.Errorf("%s: hidden is %v, want %v", name, got, want)
		}
	}
}
