package folders

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

func TestDefaultsFollowTheHome(t *testing.T) {
	user := t.TempDir()
	env := map[string]string{"HOME": user, "USERPROFILE": user, "XDG_DATA_HOME": "relative"}
	for goos, data := range map[string]string{
		"linux":   ".local/share/rulith",
		"darwin":  "Library/Application Support/Rulith",
		"windows": "AppData/Local/Rulith",
	} {
		l, err := resolve(goos, func(name string) string { return env[name] })
		if err != nil || l.Home != filepath.Join(user, ".rulith") || l.Data != filepath.Join(user, data) {
			t.Errorf("%s: %+v, %v", goos, l, err)
		}
	}
}

func TestUnsafeLayoutsAreRefused(t *testing.T) {
	user := t.TempDir()
	for _, c := range []struct{ name, value, want string }{
		{"HOME", "", "not an absolute path"},
		{"RULITH_HOME", "creds", "not an absolute path"},
		{"RULITH_HOME", user, "whole home folder"},
		{"RULITH_DATA", filepath.Dir(user), "whole home folder"},
		{"RULITH_DATA", filepath.Join(user, ".rulith", "data"), "overlap"},
		{"RULITH_HOME", filepath.Join(user, ".local", "share", "rulith", "c"), "overlap"},
	} {
		env := map[string]string{"HOME": user}
		env[c.name] = c.value
		_, err := resolve("linux", func(name string) string { return env[name] })
		if fault.CodeOf(err) != fault.Usage || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s: %v", c.name, c.value, err)
		}
	}
}

func TestTheNpmPackagesFolderIsACredentialRoot(t *testing.T) {
	l := Layout{User: t.TempDir(), Home: t.TempDir()}
	if got := l.CredentialRoots(); !slices.Equal(got, []string{l.Home}) {
		t.Errorf("without it: %v", got)
	}
	if err := os.Mkdir(l.DefaultHome(), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := l.CredentialRoots(); !slices.Equal(got, []string{l.Home, l.DefaultHome()}) {
		t.Errorf("with it: %v", got)
	}
}

func TestWithin(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]bool{
		dir: true, filepath.Join(dir, "..a"): true, dir + "2": false, filepath.Dir(dir): false,
	} {
		if Within(path, dir) != want {
			t.Errorf("Within(%s) is not %v", path, want)
		}
	}
}
