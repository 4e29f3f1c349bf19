package osservice

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnotherHomeHasNoManager(t *testing.T) {
	spec := Spec{Program: "/bin/true", UserHome: t.TempDir()}
	t.Setenv("HOME", spec.UserHome)
	_, installErr := spec.Install(t.Context())
	for _, err := range []error{Available(t.Context(), spec), installErr, spec.Start(t.Context()), spec.Stop(t.Context())} {
		if !errors.Is(err, ErrNoManager) {
			t.Errorf("got %v", err)
		}
	}
	if left, _ := os.ReadDir(spec.UserHome); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestFilesAreJudgedAndRemovedWithoutAManager(t *testing.T) {
	spec := Spec{Program: "/bin/true", UserHome: t.TempDir()}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(makeFolders(filepath.Dir(spec.wantsLink())))
	must(os.WriteFile(spec.Path(), []byte("[Service]\nExecStart=/bin/mine\n"), 0o644))
	if spec.Conflict() == nil {
		t.Error("somebody's own unit is no conflict")
	}
	unit, err := spec.unit()
	must(errors.Join(err, os.WriteFile(spec.Path(), []byte(unit), 0o644), os.Chmod(spec.Path(), 0o644)))
	must(spec.Conflict())
	if spec.Current() {
		t.Error("current, though not enabled")
	}
	must(os.Symlink(spec.Path(), spec.wantsLink()))
	if !spec.Current() {
		t.Error("not current")
	}
	must(spec.Remove(t.Context()))
	must(spec.Remove(t.Context()))
	for _, path := range spec.Creates() {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
}
