//go:build unix

package running

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/testcheck"
	"github.com/rulith-dev/rulith/runtime/gitguard"
)

var must = testcheck.Must

// ended enters a command of this process whose sandbox is gone, and returns its repository too.
func ended(t *testing.T) (l folders.Layout, c Command, git string) {
	t.Helper()
	l = folders.Layout{User: t.TempDir(), Home: filepath.Join(t.TempDir(), "home")}
	project := folders.Real(t.TempDir())
	git = filepath.Join(project, ".git")
	for _, dir := range []string{"objects", "refs", "hooks"} {
		must(t, os.MkdirAll(filepath.Join(git, dir), 0o700))
	}
	must(t, os.WriteFile(filepath.Join(git, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
	guard, err := gitguard.Survey(project, l.User)
	must(t, err)
	c, err = Enter(l, Command{Project: project, Isolated: true, Git: guard})
	must(t, err)
	return l, c, git
}

func TestTidyRepeatsTheSweepThatItsOwnProcessHandedOver(t *testing.T) {
	l, c, git := ended(t)
	must(t, os.WriteFile(filepath.Join(git, "config"), []byte("[core]\nfsmonitor = planted\n"), 0o600))
	if found, err := Tidy(l); len(found) != 0 || err != nil {
		t.Fatalf("while the owner still looks after it: %v, %v", found, err)
	}
	must(t, c.HandOver())
	if found, err := Tidy(l); len(found) != 1 || err != nil {
		t.Fatalf("once handed over: %v, %v", found, err)
	}
	if left, _ := read(l); len(left) != 0 {
		t.Errorf("the entry stayed: %v", left)
	}
}

func TestAFailedSweepRefusesOnlyItsOwnProject(t *testing.T) {
	l, c, git := ended(t)
	index := filepath.Join(git, "index")
	// An index too large to read, with no bytes on the disk.
	must(t, os.WriteFile(index, nil, 0o600))
	must(t, os.Truncate(index, 8<<30))
	must(t, c.HandOver())
	for project, refused := range map[string]bool{
		c.Project: true, filepath.Join(c.Project, "part"): true, filepath.Dir(c.Project): true,
		c.Project + "-other": false, "": false,
	} {
		if _, err := TidyFor(l, project); (err != nil) != refused {
			t.Errorf("in %q: %v", project, err)
		}
	}
	must(t, os.Remove(index))
	_, err := TidyFor(l, c.Project)
	must(t, err)
}

func TestAnEntryThatCannotBeReadFailsEveryReaderAndStays(t *testing.T) {
	every := func(Command) bool { return true }
	for text, cause := range map[string]string{
		`{"format":"rulith-command/2","agent":"default"}`:      `"rulith-command/2"`,
		`{"root":"another shape","format":"rulith-command/2"}`: `"rulith-command/2"`,
		`{"format":"rulith-command/1","root":"damaged"}`:       "root",
		`{}`: `the format ""`,
	} {
		l, c, _ := ended(t)
		path := filepath.Join(folder(l), "1-OTHER.json")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		errs := map[string]error{}
		_, errs["List"] = List(l)
		_, errs["Processes"] = Processes(l, every)
		_, errs["TidyFor"] = TidyFor(l, "")
		_, errs["Tidy"] = Tidy(l)
		must(t, c.HandOver())
		_, errs["End"] = End(t.Context(), l, every)
		for reader, err := range errs {
			if err == nil || strings.Count(err.Error(), path) != 1 || !strings.Contains(err.Error(), cause) || fault.From(err).Fix() == "" {
				t.Errorf("%s with %s: %v", reader, text, err)
			}
		}
		if left, _ := filepath.Glob(filepath.Join(folder(l), "*")); len(left) != 1 || left[0] != path {
			t.Errorf("with %s, End must keep that entry and see to the other; left: %v", text, left)
		}
	}
}

func TestAnEntryThatAPowerCutToreIsDropped(t *testing.T) {
	for _, text := range []string{"", `{"format":"rulith-comm`, "\x00\x00\x00"} {
		l, c, _ := ended(t)
		must(t, os.WriteFile(c.path, []byte(text), 0o600))
		if _, err := List(l); err != nil {
			t.Errorf("%q: %v", text, err)
		}
		if _, err := os.Stat(c.path); err == nil {
			t.Errorf("%q stayed", text)
		}
	}
}
