//go:build unix

package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/testcheck"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

var must = testcheck.Must

func sample(t *testing.T) Project {
	root := filepath.Join(folders.Real(t.TempDir()), "project")
	in := func(name string) string { return filepath.Join(root, name) }
	for name, text := range map[string]string{
		"src/a": "héllo", "keys/a": "s3cret", "../vault/a": "s3cret", "hooks/a": "hook", ".git/HEAD": "ref",
		"blob": "\x00\x00\x01", "wide": "\xff\xfeh\x00i\x00",
	} {
		must(t, os.MkdirAll(filepath.Dir(in(name)), 0o755))
		must(t, os.WriteFile(in(name), []byte(text), 0o644))
	}
	for name, target := range map[string]string{
		"near": "src", "far": in("src"), "out": "../vault", "k": "keys", "h": "hooks", "g": ".git", "loop": "loop", "../alias": root,
	} {
		must(t, os.Symlink(target, in(name)))
	}
	for name, target := range map[string]string{"hard": "../vault/a", "twin": "src/a", "hook": "hooks/a"} {
		must(t, os.Link(in(target), in(name)))
	}
	must(t, syscall.Mkfifo(in("pipe"), 0o600))
	return Project{Root: root, Policy: sandbox.Policy{
		Writable: []string{root}, Credentials: []string{in("../vault")}, Hidden: []string{in("keys")},
		ReadOnly: []string{in("hooks")}, Reserved: []string{in("later")},
	}}
}

func TestRead(t *testing.T) {
	p := sample(t)
	for path, want := range map[string]string{
		"src/a": "héllo", "near/a": "héllo", "far/../src/a": "héllo", "twin": "héllo", p.Root + "/../alias/src/a": "leads out",
		filepath.Dir(p.Root) + "/alias/src/a": "héllo", "wide": "Text:hi", "blob": "Binary:true", "pipe": "a pipe", "loop": "a loop",
		"out/a": "leads out", "keys/a": "is hidden", "k/a": "is hidden", "k/none": "is hidden", "hard": "hard link", "none": "not exist",
	} {
		c, err := p.Read(path, 0, 0)
		if got := fmt.Sprintf("%+v %v", c, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if c, err := p.Read("src/a", 0, 2); c != (Content{Text: "h", Size: 6, Next: 1, Truncated: true}) {
		t.Errorf("a limit within a character: %+v, %v", c, err)
	}
}

func TestUTF16IsReadInParts(t *testing.T) {
	p := sample(t)
	for _, data := range []string{"\xff\xfea\x00\r\x00\n\x00\x3d\xd8\x00\xdeb\x00", "\xfe\xff\x00a\x00\r\x00\n\xd8\x3d\xde\x00\x00b"} {
		must(t, p.Write("wide", []byte(data)))
		for limit := range int64(len(data)) {
			text := ""
			for c := (Content{Truncated: true}); c.Truncated; text += c.Text {
				var err error
				c, err = p.Read("wide", c.Next, limit)
				must(t, err)
			}
			if text != "a\n😀b" {
				t.Errorf("%q, %d bytes at a time: %q", data, limit, text)
			}
		}
	}
}

func TestWrite(t *testing.T) {
	p := sample(t)
	for path := range strings.FieldsSeq("out/b ../b k/b h/a hooks/b later LATER/b g/HEAD new/.git/config new/.GIT. pipe src") {
		if p.Write(path, nil) == nil {
			t.Errorf("%s was written", path)
		}
	}
	if p.Write("large", make([]byte, MaxWrite+1)) == nil {
		t.Error("the size limit does not hold")
	}
	must(t, os.Chmod(p.Root+"/src/a", 0o777))
	for _, path := range []string{"near/a", "new/deep/b", "hook", ".gitignore"} {
		must(t, p.Write(path, []byte("new")))
		if data, err := os.ReadFile(filepath.Join(p.Root, path)); string(data) != "new" {
			t.Errorf("%s: %q, %v", path, data, err)
		}
	}
	if info, err := os.Stat(p.Root + "/src/a"); err != nil || info.Mode() != 0o777 {
		t.Errorf("the mode was lost: %v, %v", info, err)
	}
	if data, _ := os.ReadFile(p.Root + "/hooks/a"); string(data) != "hook" {
		t.Error("a protected file changed through a hard link")
	}
}

func TestList(t *testing.T) {
	p := sample(t)
	list, err := p.List("")
	if got := fmt.Sprint(list); err != nil || strings.Contains(got, "keys") || !strings.Contains(got, "{pipe special 0} {src folder 0}") {
		t.Errorf("%s, %v", got, err)
	}
	for i := range MaxEntries {
		must(t, os.Link(p.Root+"/blob", fmt.Sprint(p.Root, "/src/", i)))
	}
	if list, err := p.List("near"); !list.Truncated || len(list.Entries) != MaxEntries {
		t.Errorf("%d entries, %v", len(list.Entries), err)
	}
}

func TestAFolderSwappedForALinkIsNotEntered(t *testing.T) {
	p := sample(t)
	at, err := p.reach("")
	must(t, err)
	defer at.close()
	seen, err := at.dir().Lstat("src")
	must(t, err)
	must(t, os.Rename(p.Root+"/src", p.Root+"/moved"))
	must(t, os.Symlink("keys", p.Root+"/src"))
	if at.enter("src", seen) == nil {
		t.Error("the hidden folder was entered")
	}
	at.climbTo(1)
	must(t, at.enter("moved", seen))
}
