package node

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
)

func TestFindsNodeExeOnThePathAndBehindAScript(t *testing.T) {
	node, err := exec.LookPath("node.exe")
	if err != nil {
		t.Fatal("this test needs node.exe: ", err)
	}
	home, shims := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(shims, "node.cmd"), []byte(`@"`+node+"\" %*\r\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	l := folders.Layout{User: home, Home: filepath.Join(home, "home"), Data: filepath.Join(home, "data")}
	for _, dir := range []string{filepath.Dir(node), shims} {
		found, err := Find(t.Context(), l, Search{Requires: ">=18"}, func(name string) string { return map[string]string{"PATH": dir}[name] })
		want, _ := os.Stat(node)
		if got, _ := os.Stat(found); err != nil || !os.SameFile(got, want) {
			t.Errorf("through %s: got %q, %v", dir, found, err)
		}
	}
}

func TestLooksInProgramFilesAndThenTheNewestOfNvm(t *testing.T) {
	home := t.TempDir()
	var want []string
	for _, dir := range []string{`programs\nodejs`, `AppData\Roaming\nvm\v22.1.0`, `nvm\v20.10.0`, `nvm\v20.9.0`} {
		path := filepath.Join(home, dir, "node.exe")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o755)); err != nil {
			t.Fatal(err)
		}
		want = append(want, path)
	}
	env := map[string]string{"ProgramFiles": filepath.Join(home, "programs"), "NVM_HOME": filepath.Join(home, "nvm")}
	if got := candidates(folders.Layout{User: home}, "", func(name string) string { return env[name] }); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
