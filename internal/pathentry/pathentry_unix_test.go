//go:build unix

package pathentry

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/testcheck"
)

var must = testcheck.Must

func TestBlockLeavesNoTraceAndKeepsLaterEdits(t *testing.T) {
	for _, c := range []struct{ before, later, want string }{
		{"", "", ""}, {"a", "", "a"}, {"a\n", "", "a\n"}, {"a\r\n\n", "", "a\r\n\n"},
		{"a\n", "b\n", "a\nb\n"}, {"a", "b\n", "a\nb\n"}, {"", "b", "b"},
	} {
		dir := t.TempDir()
		profile, dotfile := filepath.Join(dir, ".profile"), filepath.Join(dir, "dotfile")
		must(t, os.WriteFile(dotfile, []byte(c.before), 0o600), os.Symlink("dotfile", profile), AddBlock(profile, "/bin dir"))
		if !HasBlock(dotfile) {
			t.Fatal("no block was added")
		}
		text, err := os.ReadFile(profile)
		must(t, err, os.WriteFile(profile, append(text, c.later...), 0), RemoveBlock(profile, false))
		if got, _ := os.ReadFile(dotfile); string(got) != c.want || !Points(profile, "dotfile") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestBlockKeepsAFolderNameAsText(t *testing.T) {
	profile, dir := filepath.Join(t.TempDir(), ".profile"), "/it's $(echo é) `%` \\/bin"
	must(t, AddBlock(profile, dir))
	out, err := exec.Command("sh", "-c", `. "$0"; printf %s "$PATH"`, profile).Output()
	if err != nil || !strings.HasPrefix(string(out), dir+":") {
		t.Fatalf("PATH is %q, %v", out, err)
	}
	must(t, RemoveBlock(profile, true))
	if _, err := os.Lstat(profile); err == nil {
		t.Error("the profile that was made for the block is still there")
	}
}

func TestCheckNamesNpm(t *testing.T) {
	home := t.TempDir()
	l := folders.Layout{User: home, Data: home + "/data"}
	for link, target := range map[string]string{Link(l): l.Binary(), home + "/npm/rulith": home + "/node_modules/rulith/cli"} {
		must(t, os.MkdirAll(filepath.Dir(link), 0o755), os.MkdirAll(filepath.Dir(target), 0o755),
			os.WriteFile(target, nil, 0o755), os.Symlink(target, link))
	}
	with := func(path string) check.Result { return Check(l, func(string) string { return path }) }
	if got := with(home + "/npm:" + home + "/.local/bin"); got.Status != check.Warn || !strings.Contains(got.Fix, "npm uninstall") {
		t.Errorf("npm first: %+v", got)
	}
	if got := with(home + "/.local/bin:" + home + "/npm"); got.Status != check.OK {
		t.Errorf("ours first: %+v", got)
	}
}

func FuzzCut(f *testing.F) {
	for _, seed := range []string{"", "a", "a\n", opening, closing + "\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if rest, found := cut([]byte(text + block("/bin", false))); !found || string(rest) != text {
			t.Fatalf("%q came back as %q", text, rest)
		}
	})
}
