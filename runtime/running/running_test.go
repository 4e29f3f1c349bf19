//go:build unix

package running

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/runtime/gitguard"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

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
