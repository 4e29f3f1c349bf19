package builtin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/release"
)

func TestOnlyListedBytesAreCopiedInOrOut(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	r := Release{Program: filepath.Join(dir, "program"), Version: "1.0.0", Platform: "linux/amd64"}
	must(os.WriteFile(r.Program, []byte("one"), 0o600))
	m, err := r.Manifest()
	must(err)
	own := release.Own{Manifest: m, Files: r}
	v, err := own.Stage(t.Context(), filepath.Join(dir, "good"))
	must(err)
	t.Cleanup(func() { must(release.Remove(v.Dir())) })

	_, err = v.ReadFile("bin/rulith")
	must(err)
	staged, err := v.Path("bin/rulith")
	must(err)
	must(os.Chmod(staged, 0o600))
	must(os.WriteFile(staged, []byte("two"), 0o600))
	if _, err := v.ReadFile("bin/rulith"); fault.CodeOf(err) != fault.Unverified {
		t.Errorf("reading a file that changed after verification: %v", err)
	}
	must(os.WriteFile(r.Program, []byte("two"), 0o600))
	if _, err := own.Stage(t.Context(), filepath.Join(dir, "bad")); fault.CodeOf(err) != fault.Unverified {
		t.Errorf("staging a program that changed after it was listed: %v", err)
	}
}
