package proctree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

// With OWN set, the test binary is an owner that runs that script.
// With END_OWN_TREE, it calls End on its own keeper.
func TestMain(m *testing.M) {
	if os.Getenv("END_OWN_TREE") != "" {
		_, _, err := End(context.Background(), must(Identify(os.Getppid())))
		fmt.Println("went on:", err)
		return
	}
	script := os.Getenv("OWN")
	if script == "" {
		os.Exit(m.Run())
	}
	if code, wasInit := ServeAsInit(); wasInit {
		os.Exit(code)
	}
	tree, err := Start(shell(script, os.Stdout))
	if err != nil {
		panic(err)
	}
	os.Exit(tree.Wait().Code)
}

func shell(script string, out *os.File) Spec {
	return Spec{Path: "sh", Args: []string{"-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Stdout: out}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// piped starts a tree. Its output ends only when every process in it has.
func piped(t *testing.T, s Spec) (*Tree, *bufio.Reader) {
	r, w, _ := os.Pipe()
	defer w.Close()
	_ = r.SetReadDeadline(time.Now().Add(time.Minute))
	s.Stdout = w
	tree := must(Start(s))
	t.Cleanup(func() { tree.Kill(); tree.Wait(); r.Close() })
	return tree, bufio.NewReader(r)
}

func keeperOf(tree *Tree) *os.Process { return tree.hold.(*kept).keeper.Process }

const detach = `(setsid env -i sh -c 'echo $$; exec sleep 300' &); exec sleep 300`

func TestNoDescendantSurvives(t *testing.T) {
	owner := Spec{Path: must(os.Executable()), Env: []string{"OWN=" + detach, "PATH=" + os.Getenv("PATH")}}
	for how, end := range map[string]func(*Tree){
		"Kill":           (*Tree).Kill,
		"child ends":     func(tree *Tree) { _ = tree.Signal(syscall.SIGTERM) },
		"keeper killed":  func(tree *Tree) { _ = keeperOf(tree).Kill() },
		"keeper stopped": func(tree *Tree) { _ = keeperOf(tree).Signal(syscall.SIGSTOP); tree.Kill() },
	} {
		for shape, spec := range map[string]Spec{"plain": shell(detach, nil), "nested": owner} {
			t.Run(how+"/"+shape, func(t *testing.T) {
				bystander, _ := piped(t, shell("exec sleep 300", nil))
				tree, out := piped(t, spec)
				var pid int
				must(fmt.Fscanln(out, &pid))
				detached := must(Identify(pid))
				end(tree)
				if tree.Wait(); detached.Alive() {
					_ = detached.Kill()
					t.Error("the detached process survived")
				}
				if _, err := Identify(bystander.PID()); err != nil {
					t.Error("another tree was hit")
				}
			})
		}
	}
}

func TestKilledOwner(t *testing.T) {
	r, w, _ := os.Pipe()
	defer r.Close()
	owner := exec.Command(must(os.Executable()))
	owner.Env, owner.Stdout = append(os.Environ(), "OWN="+detach), w
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(0, owner.Start())
	w.Close()
	_ = r.SetReadDeadline(time.Now().Add(time.Minute))
	must(fmt.Fscanln(r, new(int)))
	must(0, syscall.Kill(-owner.Process.Pid, syscall.SIGKILL))
	_ = owner.Wait()
	if _, err := io.ReadAll(r); err != nil {
		t.Error("a descendant outlived its owner:", err)
	}
}

func TestFastForkers(t *testing.T) {
	// Each hop is a new pid in a new session. The count bounds a failure.
	s := shell(`setsid sh -c "$HOP" 20000 & (for i in $(seq 300); do setsid sleep 90 & done) & sleep 300`, nil)
	s.Env = append(s.Env, `HOP=[ $0 = 19980 ] && echo hopping; [ $0 = 0 ] && echo escaped && exit; setsid sh -c "$HOP" $(($0-1)) &`)
	tree, out := piped(t, s)
	must(out.ReadString('\n'))
	tree.Kill()
	if rest, err := io.ReadAll(out); err != nil || len(rest) > 0 {
		t.Errorf("after Kill: %q, %v", rest, err)
	}
}

func TestChildGetsOnlyItsSpec(t *testing.T) {
	leaked := must(syscall.Open(os.DevNull, syscall.O_RDONLY, 0))
	defer syscall.Close(leaked)
	s := shell(`pwd; echo $A $`+keeper.Variable+`; ls /proc/$$/fd; cat /proc/$PPID/cmdline; exit 7`, nil)
	s.Dir, s.Env, s.Extra = "/usr", append(s.Env, "A=1", "A=2"), []*os.File{os.Stderr}
	tree, out := piped(t, s)
	if got, want := string(must(io.ReadAll(out))), "/usr\n2\n0\n1\n2\n3\n"+keeper.Name+"\x00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if exit := tree.Wait(); exit != (Exit{Code: 7}) || !errors.Is(tree.Signal(os.Kill), os.ErrProcessDone) {
		t.Errorf("ended with %v", exit)
	}
}

func TestKeeperOutlastsAStopSignalAndTheChildDoesNot(t *testing.T) {
	tree, _ := piped(t, Spec{Path: "sleep", Args: []string{"300"}})
	must(0, keeperOf(tree).Signal(syscall.SIGTERM))
	must(0, tree.Signal(syscall.SIGTERM))
	if got := tree.Wait(); got != (Exit{Code: 143, Signal: "SIGTERM"}) {
		t.Error(got)
	}
}

func TestStartErrors(t *testing.T) {
	for want, s := range map[string]Spec{
		"no such file": {Path: "/missing"}, "PATH": {Path: "missing-program"}, "permission denied": {Path: "/etc/passwd"},
		"working folder": {Path: "sh", Dir: "/missing"}, `"A" holds a NUL`: {Path: "sh", Env: []string{"A=\x00"}},
	} {
		_, err := Start(s)
		if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, fs.ErrNotExist) != strings.Contains(s.Path, "missing") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIdentitySparesAReusedPID(t *testing.T) {
	tree, _ := piped(t, Spec{Path: "sleep", Args: []string{"300"}})
	id := must(Identify(tree.PID()))
	earlier := Identity{PID: id.PID, Start: id.Start + "0"}
	must(0, earlier.Kill())
	if earlier.Alive() || !id.Alive() {
		t.Error("the start time is not compared")
	}
	must(0, id.Terminate())
	if exit := tree.Wait(); exit.Signal != "SIGTERM" || id.Alive() || id.Kill() != nil {
		t.Errorf("ended with %v", exit)
	}
}

func TestAsInit(t *testing.T) {
	// The script signals PID 1, which must pass that on to the owner.
	cmd := exec.Command("bwrap", "--unshare-user", "--unshare-pid", "--as-pid-1", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", must(os.Executable()))
	cmd.Env = append(os.Environ(), "OWN=kill -TERM 1; sleep 60")
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 143 {
		t.Errorf("bwrap: %v: %s", err, out)
	}
}

func TestKeeperRunsBeforeHeavyPackages(t *testing.T) {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = []string{keeper.Variable + "=" + keeper.Name, "GODEBUG=inittrace=1"}
	cmd.ExtraFiles = []*os.File{must(os.Open(os.DevNull))}
	if trace, _ := cmd.CombinedOutput(); !strings.Contains(string(trace), "init syscall ") || strings.Contains(string(trace), "init os ") {
		t.Errorf("a keeper initialised:\n%s", trace)
	}
}

func BenchmarkTrue(b *testing.B) {
	b.Run("kept", func(b *testing.B) {
		for b.Loop() {
			must(Start(Spec{Path: "/bin/true"})).Wait()
		}
	})
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			must(0, exec.Command("/bin/true").Run())
		}
	})
}
