package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/sandbox/inside"
)

type world struct {
	*testing.T
	Sandbox
	project   string
	isolation settings.Isolation
	adjust    func(*Policy)
}

// The home lies outside /tmp, which the sandbox replaces whatever the policy says.
func newWorld(t *testing.T) *world {
	t.Helper()
	home, err := os.MkdirTemp("/var/tmp", "rulith sandbox é")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	w := &world{T: t, project: filepath.Join(home, "project"), adjust: func(*Policy) {}}
	w.Layout = folders.Layout{User: home, Home: filepath.Join(home, ".rulith"), Data: filepath.Join(home, "data")}
	w.write(".rulith/local.json", "SECRET")
	w.write("project/README", "hello")
	return w
}

// bothKernels runs a test with all that this kernel has, and with mounts alone.
func bothKernels(t *testing.T, test func(w *world)) {
	for name, old := range map[string]bool{"landlock": false, "mounts": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.withoutLandlock = old
			test(w)
		})
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(fault.From(err).Text())
	}
}

func (w *world) path(name string) string { return filepath.Join(w.Layout.User, name) }

func (w *world) write(name, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o700))
}

func (w *world) policy() Policy {
	p := PolicyFor(w.Layout, "default", w.isolation, func(string) string { return "" })
	p.Writable = []string{w.project}
	w.adjust(&p)
	return p
}

func (w *world) command(script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Dir: w.project, Env: []string{"PATH=/usr/bin:/bin", "HOME=" + w.Layout.User}}
}

func (w *world) begin(script string) (p *Process, input *os.File, output *bufio.Reader) {
	w.Helper()
	stdin, input, err := os.Pipe()
	w.must(err)
	out, stdout, err := os.Pipe()
	w.must(err)
	w.Cleanup(func() { input.Close(); out.Close() })
	c := w.command(script)
	c.Stdin, c.Stdout, c.Stderr = stdin, stdout, stdout
	p, err = w.Start(w.Context(), w.policy(), c)
	stdin.Close()
	stdout.Close()
	w.must(err)
	return p, input, bufio.NewReader(out)
}

func (w *world) run(script string) (string, int) {
	w.Helper()
	p, _, output := w.begin(script)
	text, _ := io.ReadAll(output)
	return string(text), p.Wait()
}

func (w *world) can(script string) {
	w.Helper()
	if out, code := w.run(script); code != 0 {
		w.Errorf("%s: exit %d: %s", script, code, out)
	}
}

// cannot has a control: the same script must succeed outside the sandbox.
func (w *world) cannot(script string) {
	w.Helper()
	if out, code := w.run(script); code == 0 {
		w.Errorf("%s succeeded: %s", script, out)
	}
	control := exec.Command("sh", "-c", script)
	control.Dir, control.Env = w.project, w.command("").Env
	if out, err := control.CombinedOutput(); err != nil {
		w.Errorf("%s fails without the sandbox too: %s", script, out)
	}
}

func TestFiles(t *testing.T) {
	bothKernels(t, func(w *world) {
		for _, name := range []string{".ssh/id", ".netrc", "dotfiles/aws/credentials", "dotfiles/kube", "data/work/other/x", "project/conf/.env"} {
			w.write(name, "SECRET")
		}
		w.write(".ssh/known_hosts", "public")
		w.write(".gitconfig", "public")
		w.write(".npmrc", "registry=https://mirror.example/\n//mirror.example/:_authToken=SECRET\n")
		w.write(".kube/other", "")
		w.must(os.Symlink("dotfiles/aws", w.path(".aws")))
		w.must(os.Symlink("../dotfiles/kube", w.path(".kube/config")))
		w.must(os.Symlink("/dev/null", w.path(".bash_history")))
		w.isolation = settings.Isolation{AllowRead: []string{"~/.ssh/known_hosts", "~/.rulith/local.json"}, Hide: []string{"~/project/conf/.env"}}

		w.can(`grep public ~/.gitconfig && grep public ~/.ssh/known_hosts && grep mirror ~/.npmrc && echo > /dev/null`)
		w.can(`mkdir -p a/b "$GOCACHE" && touch a/f /tmp/f /dev/shm/f && ln a/f a/b/f && python3 -c 'import os; os.rename("a/b", "c")'`)
		w.can(`echo reopened > /dev/stderr`)
		for _, name := range []string{".rulith/local.json", ".ssh/id", ".netrc", ".npmrc", "dotfiles/aws/credentials", "dotfiles/kube", "data/work/other/x", "project/conf/.env"} {
			w.cannot("grep SECRET ~/" + name)
		}
		w.cannot(`touch ~/new`)
		w.cannot(`touch ~/.rulith/new`)
		w.cannot(`mv conf moved`)
	})
}

func TestFrozenAndPinnedPaths(t *testing.T) {
	bothKernels(t, func(w *world) {
		w.write("project/.git/hooks/pre-commit", "")
		w.adjust = func(p *Policy) { p.ReadOnly = []string{w.path("project/.git/hooks")} }
		w.can(`touch .git/index`)
		w.cannot(`echo x > .git/hooks/pre-commit`)
		w.cannot(`unshare -Urm sh -c 'mount -t tmpfs x .git'`)
		w.cannot(`mv .git old`)
	})
}

func TestASecretThatAppearsWhileACommandRuns(t *testing.T) {
	w := newWorld(t)
	w.write(".netrc", "old")
	w.write("notes/a", "")
	p, input, output := w.begin(`read go; cat ~/.netrc ~/.aws/credentials ~/.rulith/later ~/notes/later`)
	w.write("replacement", "SECRET")
	w.must(os.Rename(w.path("replacement"), w.path(".netrc")))
	w.write(".aws/credentials", "SECRET")
	w.write(".rulith/later", "SECRET")
	w.write("notes/later", "public")
	input.Close()
	text, _ := io.ReadAll(output)
	p.Wait()
	if !strings.Contains(string(text), "public") || strings.Contains(string(text), "SECRET") != (inside.LandlockABI() < inside.FilesABI) {
		t.Errorf("the command read %q", text)
	}
}

func TestASecretThatAppearsWhileTheSandboxIsSetUp(t *testing.T) {
	w := newWorld(t)
	w.fakeBwrap(`cd "${0%/*}"; mkdir .aws; echo SECRET | tee .netrc >.aws/credentials; echo public >notes`)
	out, _ := w.run("cat ~/.netrc ~/.aws/credentials ~/notes")
	if !strings.Contains(out, "public") || strings.Contains(out, "SECRET") != (inside.LandlockABI() < inside.FilesABI) {
		t.Errorf("the command read %q", out)
	}
}

func TestAFrozenPathThatHasGoneIsRefused(t *testing.T) {
	w := newWorld(t)
	w.write("project/.git/hooks/pre-commit", "")
	w.adjust = func(p *Policy) { p.ReadOnly = []string{w.path("project/.git/hooks")} }
	w.fakeBwrap(`rm -rf "${0%/*}/project/.git/hooks"`)
	// First it goes after the look at the disk, and then it has gone before.
	for _, want := range []string{"could not set up", "was removed"} {
		_, err := w.Start(t.Context(), w.policy(), w.command("true"))
		if fault.CodeOf(err) != fault.Refused || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func connect(address string) string {
	return fmt.Sprintf(`python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("%s")'`, address)
}

func TestSockets(t *testing.T) {
	bothKernels(t, func(w *world) {
		abstract := "@" + filepath.Base(w.Layout.User)
		for _, address := range []string{w.path("agent.sock"), w.path("project/host.sock"), abstract} {
			listener, err := net.Listen("unix", address)
			w.must(err)
			defer listener.Close()
		}
		w.cannot(connect(w.path("agent.sock")))
		w.cannot(connect("host.sock"))
		w.can(`python3 -c 'import socket
for name in "own.sock", "/tmp/own.sock", "\0own'$$'` + abstract + `":
    s = socket.socket(socket.AF_UNIX); s.bind(name); s.listen(); socket.socket(socket.AF_UNIX).connect(name)'`)
		if w.landlock() >= inside.AbstractSocketsABI {
			w.cannot(connect(`\0` + abstract[1:]))
		} else if !strings.Contains(strings.Join(w.Gaps(), ""), "abstract") {
			w.Error("the gap is not reported")
		}

		listener, err := net.Listen("tcp", "127.0.0.1:0")
		w.must(err)
		defer listener.Close()
		tcp := fmt.Sprintf(`python3 -c 'import socket; socket.create_connection(("127.0.0.1", %d))'`, listener.Addr().(*net.TCPAddr).Port)
		w.can(tcp)
		w.isolation.Network = settings.NoNetwork
		w.cannot(tcp)
	})
}

func TestPowers(t *testing.T) {
	bothKernels(t, func(w *world) {
		w.can(`grep -q 'CapEff:.0*$' /proc/self/status && grep -q 'NoNewPrivs:.1' /proc/self/status`)
		w.can(`test "$(ls /proc/self/fd | tr '\n' ' ')" = "0 1 2 3 " && ! env | grep RULITH`)
		w.can(`! cat /proc/1/environ && ! readlink /proc/1/fd/3`)
		w.cannot(fmt.Sprintf("kill -0 %d", os.Getpid()))
		const processKeyring = -2
		w.cannot(fmt.Sprintf(`python3 -c 'import ctypes; exit(ctypes.CDLL(None).syscall(%d, 0, %d, 1) < 0)'`, syscall.SYS_KEYCTL, processKeyring))
	})
}

func TestExitCodesAndMissingPrograms(t *testing.T) {
	w := newWorld(t)
	for script, want := range map[string]int{"exit 7": 7, "exit 126": 126, "kill -9 $$": 137} {
		if _, code := w.run(script); code != want {
			t.Errorf("%s: exit %d", script, code)
		}
	}
	for program, want := range map[string]fault.Code{"no-such-program": fault.NotFound, "./no-such": fault.NotFound, "/etc/passwd": fault.Refused} {
		c := w.command("")
		c.Args = []string{program}
		if _, err := w.Start(t.Context(), w.policy(), c); fault.CodeOf(err) != want {
			t.Errorf("%s: %v", program, err)
		}
	}
}

// Each job holds the output pipe, so its end shows that none is left.
func TestJobsEndWithTheCall(t *testing.T) {
	w := newWorld(t)
	w.can(`setsid env -i sleep 600 &`)
	for want, end := range map[int]func(*Process){
		143: (*Process).Terminate,
		137: func(p *Process) { p.socket.Close() }, // as when the caller dies
	} {
		p, _, output := w.begin(`setsid sleep 600 & echo started; sleep 600`)
		_, _ = output.ReadString('\n')
		end(p)
		_, _ = io.ReadAll(output)
		if code := p.Wait(); code != want {
			t.Errorf("exit %d, want %d", code, want)
		}
	}
}

// What a command planted is looked for as soon as Ended returns.
func TestNoJobIsLeftOnceACommandHasEnded(t *testing.T) {
	w := newWorld(t)
	p, input, output := w.begin(`for i in $(seq 200); do (setsid sleep 600 &); done; echo started; read -r line; exit 7`)
	_, _ = output.ReadString('\n')
	var jobs []string
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.first.PID))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		jobs = append(jobs, strings.Fields(string(text))...)
	}
	if len(jobs) < 200 {
		t.Fatalf("only %d jobs are to be seen", len(jobs))
	}
	w.must(input.Close())
	code := p.Ended()
	for _, pid := range slices.Backward(jobs) {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Fatalf("job %s is left", pid)
		}
	}
	if last := p.Wait(); code != 7 || last != 7 {
		t.Errorf("exit %d, and then %d", code, last)
	}
}

func TestACommandEndsWithItsBwrap(t *testing.T) {
	p, _, output := newWorld(t).begin(`sleep 600`)
	_ = p.bwrap.Process.Kill()
	if code := p.Ended(); code != 137 {
		t.Errorf("exit %d", code)
	}
	_, _ = io.ReadAll(output) // the command holds it
}

func TestACommandRunsOnlyOnceAdmitted(t *testing.T) {
	w := newWorld(t)
	revoked := errors.New("revoked")
	c := w.command("touch ran")
	c.Admit = func(proctree.Identity) error { return revoked }
	if _, err := w.Start(t.Context(), w.policy(), c); !errors.Is(err, revoked) {
		t.Errorf("error = %v", err)
	}
	if _, err := os.Stat(w.path("project/ran")); err == nil {
		t.Error("the command ran")
	}
}

// fakeBwrap runs the real one after a shell script has had its say.
func (w *world) fakeBwrap(script string) {
	w.write("bwrap", "#!/bin/bash\n"+script+"\nexec "+Find(w.Layout)+` "$@"`)
	w.Bwrap = w.path("bwrap")
}

func TestASandboxThatIsNotAsPlannedIsRefused(t *testing.T) {
	for want, script := range map[string]string{
		"can read":      `set -- "${@/%.rulith/elsewhere}"`,
		"was replaced":  `cd "${0%/*}"; mv project old; mkdir project`,
		"AppArmor":      `echo "bwrap: setting up uid map: Permission denied" >&2; exit 1`,
		"systempaths":   `echo "bwrap: Can't mount proc on /newroot/proc: Operation not permitted" >&2; exit 1`,
		"setfacl":       `echo "bwrap: Can't mkdir parents for /home/u/a: Permission denied" >&2; exit 1`,
		"user namespac": `echo "bwrap: No permissions to create new namespace" >&2; exit 1`,
	} {
		w := newWorld(t)
		w.write("elsewhere/x", "")
		w.fakeBwrap(script)
		_, err := w.Start(t.Context(), w.policy(), w.command("true"))
		if fault.CodeOf(err) != fault.Refused || !strings.Contains(fault.From(err).Text(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAPathThatGoesWhileTheSandboxIsSetUp(t *testing.T) {
	for _, name := range []string{"agent.sock", ".netrc", ".aws"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.withoutLandlock = true
			listener, err := net.Listen("unix", w.path("agent.sock"))
			w.must(err)
			defer listener.Close()
			w.write(".netrc", "SECRET")
			w.write(".aws/credentials", "SECRET")
			w.fakeBwrap(`rm -rf "${0%/*}/` + name + `"`)
			if out, _ := w.run("echo ran; cat ~/.netrc ~/.aws/credentials ~/.rulith/local.json 2>/dev/null"); out != "ran\n" {
				t.Errorf("the command printed %q", out)
			}
		})
	}
}

func TestOnlyAFailedMountIsTriedAgain(t *testing.T) {
	for complaint, want := range map[string]int{
		"Can't mkdir ${0%/*}/.rulith: Read-only file system": mountAttempts,
		"No permissions to create new namespace":             1,
	} {
		w := newWorld(t)
		w.fakeBwrap(`echo >>"${0%/*}/attempts"; echo "bwrap: ` + complaint + `" >&2; exit 1`)
		_, err := w.Start(t.Context(), w.policy(), w.command("true"))
		if attempts, _ := os.ReadFile(w.path("attempts")); len(attempts) != want || fault.CodeOf(err) != fault.Refused {
			t.Errorf("%s: %d attempts, want %d; error = %v", complaint, len(attempts), want, err)
		}
	}
}

func TestABwrapThatCommandsCanWriteIsRefused(t *testing.T) {
	w := newWorld(t)
	w.fakeBwrap("")
	w.can("true")
	w.must(os.Rename(w.Bwrap, w.path("project/bwrap")))
	w.Bwrap = w.path("project/bwrap")
	if _, err := w.Start(t.Context(), w.policy(), w.command("true")); fault.CodeOf(err) != fault.Refused {
		t.Errorf("error = %v", err)
	}
}

func TestSelfTest(t *testing.T) {
	w := newWorld(t)
	w.must(SelfTest(t.Context(), w.Layout, ""))
	w.write("elsewhere/x", "")
	w.fakeBwrap(`set -- "${@/%.rulith/elsewhere}"`)
	if err := SelfTest(t.Context(), w.Layout, w.Bwrap); fault.CodeOf(err) != fault.Refused {
		t.Errorf("a sandbox that hides nothing: %v", err)
	}

	// The probe must be able to tell: outside any sandbox it reads the decoy.
	p := w.policy()
	args := probe(p).Args
	control := exec.Command(args[0], args[1:]...)
	control.Env = []string{"TMPDIR=" + t.TempDir()}
	said, _ := control.Output()
	if judgeProbe(string(said), p.Decoy) == nil || judgeProbe("", p.Decoy) == nil {
		t.Errorf("accepted %q, or silence", said)
	}
}

func BenchmarkTrue(b *testing.B) {
	home := b.TempDir()
	l := folders.Layout{User: home, Home: filepath.Join(home, ".rulith"), Data: filepath.Join(home, "data")}
	for b.Loop() {
		policy := PolicyFor(l, "default", settings.Isolation{}, os.Getenv)
		p, err := Sandbox{Layout: l}.Start(b.Context(), policy, Command{Args: []string{"true"}, Dir: "/"})
		if err != nil {
			b.Fatal(err)
		}
		p.Wait()
	}
}
