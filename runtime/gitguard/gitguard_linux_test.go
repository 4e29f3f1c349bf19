package gitguard

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// Planted code does no more than leave ~/ran, which a sandboxed command cannot write.
const prelude = `set -e
hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch ~/ran\n' > "$1"; chmod +x "$1"; }
monitor() { printf '[core]\nfsmonitor = "touch ~/ran #"\n' >> "$1"; }
commit() { git commit -q --allow-empty -m x; }
repo() { git init -q "$1"; (cd "$1"; commit); }
submodule() { git -c protocol.file.allow=always submodule -q add "$@"; }
linked() { repo ~/main; git -C ~/main worktree add -q ~/project; }
`

type world struct {
	testing.TB
	home, project string
}

// The home lies outside /tmp, which the sandbox replaces.
func newWorld(t testing.TB, setup string) world {
	home, err := os.MkdirTemp("/var/tmp", "gitguard é")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	w := world{t, home, filepath.Join(home, "project")}
	w.must(os.Mkdir(w.project, 0o700))
	w.must(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = a\nemail = a@example.com\n"), 0o600))
	w.host(setup)
	return w
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(fault.From(err).Text())
	}
}

func (w world) env() []string { return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home} }

func (w world) host(script string) string {
	w.Helper()
	sh := exec.Command("sh", "-c", prelude+script)
	sh.Dir, sh.Env = w.project, w.env()
	out, err := sh.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func (w world) survey() *Guard {
	w.Helper()
	g, err := Survey(w.project, w.home)
	w.must(err)
	data, err := json.Marshal(g)
	w.must(err)
	g = new(Guard)
	w.must(json.Unmarshal(data, g))
	return g
}

func (w world) sandboxed(g *Guard, script string) (string, int) {
	w.Helper()
	l := folders.Layout{User: w.home, Home: filepath.Join(w.home, ".rulith"), Data: filepath.Join(w.home, "data")}
	p := sandbox.PolicyFor(l, "default", settings.Isolation{}, func(string) string { return "" })
	p.Writable, p.ReadOnly, p.Pinned = append([]string{w.project}, g.Writable...), g.ReadOnly, g.Pinned
	bwrap, err := exec.LookPath("bwrap")
	w.must(err)
	out, in, err := os.Pipe()
	w.must(err)
	defer out.Close()
	process, err := sandbox.Sandbox{Bwrap: bwrap}.Start(w.Context(), p,
		sandbox.Command{Args: []string{"sh", "-c", prelude + script}, Dir: w.project, Env: w.env(), Stdout: in, Stderr: in})
	in.Close()
	w.must(err)
	text, _ := io.ReadAll(out)
	return string(text), process.Wait()
}

func (w world) sweep(g *Guard) []Finding {
	w.Helper()
	found, err := g.Sweep()
	w.must(err)
	return found
}

func TestPlantedCodeDoesNotRun(t *testing.T) {
	const held, swept = false, true
	for _, c := range []struct {
		name, setup, plant string
		setAside           bool
	}{
		{"hook", `repo .`, `hook .git/hooks/pre-commit`, held},
		{"config", `repo .`, `git config core.fsmonitor 'touch ~/ran #'`, held},
		{"renamed .git", `repo .`, `mv .git old; cp -r old .git; monitor .git/config`, held},
		{"linked hook", `repo .; touch s; ln -s ../../s .git/hooks/pre-commit`, `hook s`, held},
		{"dangling hook", `repo .; ln -s ../../s .git/hooks/pre-commit`, `hook s`, swept},
		{"hooksPath", `repo .; mkdir h; git config core.hooksPath h`, `hook h/pre-commit`, held},
		{"user's hooksPath", `repo .; git config --global core.hooksPath a/h`, `hook a/h/pre-commit`, swept},
		{"hooksPath at the top", `repo .; git config core.hooksPath "$PWD"`, `hook pre-commit`, swept},
		{"husky", `repo .; mkdir -p .husky/_; echo 'sh .husky/pre-commit || :' > .husky/_/pre-commit; chmod +x .husky/_/*; git config core.hooksPath .husky/_`, `hook .husky/pre-commit`, held},
		{"include", `repo .; touch more; git config include.path ../more`, `monitor more`, held},
		{"missing includeIf", `repo .; git config 'includeIf.gitdir:project/.path' ../more`, `monitor more`, swept},
		{"new hooks, shut", `repo .; rm -r .git/hooks`, `hook .git/hooks/pre-commit; chmod 100 .git/hooks .git .`, swept},
		{"swapped link", `repo .; mv .git/hooks h; ln -s ../h .git/hooks`, `rm .git/hooks; hook .git/hooks/pre-commit`, swept},
		{"commondir", `repo .`, `cp -r .git c; monitor c/config; echo ../c > .git/commondir`, swept},
		{"config.worktree", `repo .; git config extensions.worktreeConfig true`, `monitor .git/config.worktree`, swept},
		{"broken .git", `repo .`, `cp -r .git/* .; git config -f config core.worktree "$PWD"; monitor config; echo > .git/HEAD`, swept},
		{"submodule", `repo ~/s; repo .; submodule ~/s a/s`, `monitor .git/modules/a/s/config`, held},
		{"submodule's .git", `repo ~/s; repo .; submodule ~/s s`, `rm s/.git; repo s; monitor s/.git/config`, held},
		{"new submodule", `repo ~/s; repo .`, `mkdir .git/modules; git clone -q --separate-git-dir .git/modules/s ~/s s; git add s; monitor .git/modules/s/config`, swept},
		{"embedded submodule", `repo .`, `repo s; git add s; git config -f .gitmodules submodule.s.path s; monitor s/.git/config`, swept},
		{"embedded repository", `repo .`, `repo s; git add s; monitor s/.git/config`, swept},
		{"embedded, index 3", `repo .`, `touch a; git add -N a; repo s; git add s; monitor s/.git/config`, swept},
		{"embedded, index 4", `repo .; git update-index --index-version 4`, `repo d/s; touch d/a; git add d; monitor d/s/.git/config`, swept},
		{"embedded, split index", `repo .`, `repo s; git add s; git update-index --split-index; monitor s/.git/config`, swept},
		{"embedded, SHA-256", `git init -q --object-format=sha256`, `git init -q --object-format=sha256 s; (cd s; commit); touch a; git add a s; monitor s/.git/config`, swept},
		{"subfolder", `repo ~`, `repo .; monitor .git/config`, swept},
		{"subfolder's hooksPath", `repo ~; mkdir h; git config core.hooksPath project/h`, `hook h/pre-commit`, held},
		{"fresh hook", ``, `repo .; hook .git/hooks/pre-commit`, swept},
		{"fresh config", ``, `repo .; monitor .git/config`, swept},
		{"worktree's .git", `linked`, `repo r; monitor r/.git/config; echo 'gitdir: r/.git' > .git`, held},
		{"worktree's commondir", `linked`, `repo r; cp -r ~/main/.git/objects ~/main/.git/refs r/.git || :; monitor r/.git/config; echo "$PWD/r/.git" > ~/main/.git/worktrees/project/commondir`, held},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			ran := func(w world) bool {
				w.host(`chmod -R u+rwX .; git status || :; commit || :`)
				return has(w.home, "ran")
			}
			control := newWorld(t, c.setup)
			if out, _ := control.sandboxed(&Guard{Writable: control.survey().Writable}, c.plant); !ran(control) {
				t.Fatalf("the code does not run even unguarded: %s", out)
			}
			w := newWorld(t, c.setup)
			g := w.survey()
			out, code := w.sandboxed(g, c.plant)
			found := w.sweep(g)
			if (code == 0) != c.setAside || (len(found) > 0) != c.setAside {
				t.Errorf("exit %d, set aside %v: %s", code, found, out)
			}
			for _, f := range found {
				_, err := os.Lstat(f.MovedTo)
				w.must(err)
			}
			if again := w.sweep(g); len(again) > 0 {
				t.Errorf("a second sweep found %v", again)
			}
			if ran(w) {
				t.Error("the planted code ran")
			}
		})
	}
}

func TestOrdinaryWorkStays(t *testing.T) {
	const work = `echo a > f; git add f; commit; git checkout -qb topic; echo b > f; git stash -q; `
	for name, c := range map[string]struct{ setup, script string }{
		"repository":      {`repo .; hook .git/hooks/pre-push; git config core.editor vi`, work + `git gc -q; git worktree add -q tree`},
		"init":            {``, `repo .; git config user.name b; ` + work},
		"clone":           {`repo ~/s; repo ~/o; cd ~/o; submodule ~/s s; commit`, `git -c protocol.file.allow=always clone -q --recurse-submodules ~/o .`},
		"linked worktree": {`linked`, work},
		"bare":            {`repo ~/s; git clone -q --bare ~/s .`, `git branch b; git gc -q; if touch hooks/update; then exit 1; fi`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.setup)
			before := w.host(`find .`)
			g := w.survey()
			if w.sandboxed(g, `:`); w.host(`find .`) != before {
				t.Error("something appeared in the project")
			}
			if out, code := w.sandboxed(g, c.script); code != 0 {
				t.Errorf("exit %d: %s", code, out)
			}
			if found := w.sweep(g); len(found) > 0 {
				t.Errorf("set aside %v", found)
			}
		})
	}
}

func TestForgedWorktreeOpensNothing(t *testing.T) {
	w := newWorld(t, `repo ~/main; git -C ~/main worktree add -q ~/other; cp ~/other/.git .git; rm -r ~/other; ln -s project ~/other`)
	if g := w.survey(); len(g.Writable) > 0 {
		t.Errorf("writable: %q", g.Writable)
	}
}

func TestConfigChangedOnTheHost(t *testing.T) {
	w := newWorld(t, `repo .; git config core.editor vi`)
	g := w.survey()
	w.host(`git remote add origin https://example.com/r; git config alias.co checkout; hook .git/hooks/pre-push`)
	if found := w.sweep(g); len(found) > 0 {
		t.Errorf("set aside %v", found)
	}
	want := w.host(`git config -l`)
	w.host(`monitor .git/config`)
	var sweeps sync.WaitGroup
	for range 4 {
		sweeps.Go(func() {
			if _, err := g.Sweep(); err != nil {
				t.Error(err)
			}
		})
	}
	sweeps.Wait()
	if got := w.host(`git config -l`); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestHostileConfigStallsNothing(t *testing.T) {
	for _, script := range []string{`mkfifo .git/config.worktree`, `truncate -s 10G .git/config.worktree`} {
		w := newWorld(t, `repo .; git config include.path config`)
		g := w.survey()
		w.host(script)
		if _, err := Survey(w.project, w.home); err == nil || !strings.Contains(fault.From(err).Text(), "config.worktree") {
			t.Errorf("%s: %v", script, err)
		}
		if found := w.sweep(g); len(found) != 1 {
			t.Errorf("%s: set aside %v", script, found)
		}
		w.survey()
	}
}

func BenchmarkSurveyAndSweep(b *testing.B) {
	w := newWorld(b, `repo .`)
	for b.Loop() {
		g, err := Survey(w.project, w.home)
		w.must(err)
		w.sweep(g)
	}
}

func TestUnchangedIndexIsNotRead(t *testing.T) {
	w := newWorld(t, `repo .; repo s; git add s; monitor s/.git/config`)
	if found := w.sweep(w.survey()); len(found) > 0 {
		t.Errorf("set aside %v", found)
	}
}

func FuzzIndex(f *testing.F) {
	for _, version := range []string{"2", "4"} {
		f.Add(newWorld(f, `repo .; repo s; touch a; git add a s; git update-index --index-version `+version).host(`cat .git/index`))
	}
	f.Fuzz(func(t *testing.T, index string) {
		parseIndex(strings.NewReader(index), 20, func(name string, _ bool) {
			if len(name) > len(index) {
				t.Errorf("a name of %d bytes came from %d", len(name), len(index))
			}
		})
	})
}
