package proctree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

const leave = `(setsid env -i sh -c 'echo $$; exec sleep 300' &); exit 7`

// lingering returns once the child has ended and left one detached job.
func lingering(t *testing.T) (tree *Tree, root, job Identity) {
	s := shell(leave, nil)
	s.Linger, s.Admit = true, func(keeper Identity) error { root = keeper; return nil }
	tree, out := piped(t, s)
	var pid int
	must(fmt.Fscanln(out, &pid))
	if exit := tree.Wait(); exit.Code != 7 {
		t.Fatal(exit)
	}
	job = must(Identify(pid))
	t.Cleanup(func() { _ = job.Kill() })
	return tree, root, job
}

func names(processes []Process, id Identity) bool {
	return slices.ContainsFunc(processes, func(p Process) bool { return p.Identity == id && p.Name != "" })
}

func TestALingeringTreeGoesWithKillOrItsLastJob(t *testing.T) {
	for _, end := range []func(*Tree, Identity){
		func(tree *Tree, _ Identity) { tree.Kill() },
		func(_ *Tree, job Identity) { _ = job.Kill() },
	} {
		tree, root, job := lingering(t)
		end(tree, job)
		if must(0, root.Wait(t.Context())); job.Alive() {
			t.Error("the job outlived its keeper")
		}
	}
}

func TestAdmitHasTheLastWord(t *testing.T) {
	for _, refusal := range []error{errors.New("no"), nil} {
		mark := filepath.Join(t.TempDir(), "ran")
		tree, err := Start(Spec{Path: "touch", Args: []string{mark}, Admit: func(Identity) error { return refusal }})
		if err == nil {
			tree.Wait()
		}
		if _, missing := os.Stat(mark); err != refusal || (missing == nil) != (refusal == nil) { //nolint:errorlint // it must not be wrapped
			t.Errorf("refusal %v: got %v, and %v", refusal, err, missing)
		}
	}
}

func TestEndNamesWhatItStopped(t *testing.T) {
	for name, before := range map[string]func(*Tree, Identity){
		"owner holds on": func(*Tree, Identity) {},
		"owner is gone":  func(tree *Tree, _ Identity) { tree.hold.(*kept).conn.Close() },
		"keeper killed":  func(_ *Tree, root Identity) { _ = root.Kill(); _ = root.Wait(t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			_, _, bystander := lingering(t)
			tree, root, job := lingering(t)
			before(tree, root)
			stopped, survivors, err := End(t.Context(), root)
			if err != nil || !names(stopped, job) || len(survivors) > 0 || job.Alive() || root.Alive() || !bystander.Alive() {
				t.Errorf("stopped %v, left %v: %v", stopped, survivors, err)
			}
		})
	}
}

func TestEndSparesAReusedPIDAndWhatItIsToldTo(t *testing.T) {
	_, root, job := lingering(t)
	for _, ids := range [][]Identity{{{PID: root.PID, Start: root.Start + "0"}}, {root, job}, {{}}} {
		if stopped, _, err := End(t.Context(), ids[0], ids[1:]...); err != nil || len(stopped) > 0 || !job.Alive() || !root.Alive() {
			t.Errorf("%v: stopped %v: %v", ids, stopped, err)
		}
	}
	if !names(must(Below(root)), job) {
		t.Error("the job is not below its keeper")
	}
}

func TestEndCatchesFastForkers(t *testing.T) {
	// On a machine as busy as a desktop, a look at every process takes many hops.
	_, crowd := piped(t, shell(`for i in $(seq 300); do sleep 300 & done; echo ready; wait`, nil))
	must(crowd.ReadString('\n'))
	var root Identity
	s := shell(`setsid sh -c "$HOP" 20000 &`, nil)
	s.Env = append(s.Env, `HOP=[ $0 = 19980 ] && echo hopping; [ $0 = 0 ] && echo escaped && exit; setsid sh -c "$HOP" $(($0-1)) &`)
	s.Linger, s.Admit = true, func(keeper Identity) error { root = keeper; return nil }
	_, out := piped(t, s)
	must(out.ReadString('\n'))
	if _, _, err := End(t.Context(), root); err != nil {
		t.Fatal(err)
	}
	if rest, err := io.ReadAll(out); err != nil || len(rest) > 0 {
		t.Errorf("after End: %q, %v", rest, err)
	}
}

func TestEndLetsNoScriptRunItsNextLine(t *testing.T) {
	var root Identity
	// Each level has a group of its own, so that no one signal ends them all.
	s := shell(`sh -c "$NEST" 30; echo ran on`, nil)
	s.Env = append(s.Env, `NEST=[ $0 = 0 ] && echo ready && exec sleep 300; setsid sh -c "$NEST" $(($0-1)); echo ran on`)
	s.Linger, s.Admit = true, func(keeper Identity) error { root = keeper; return nil }
	tree, out := piped(t, s)
	must(out.ReadString('\n'))
	if _, _, err := End(t.Context(), root); err != nil {
		t.Fatal(err)
	}
	if rest, exit := must(io.ReadAll(out)), tree.Wait(); len(rest) > 0 || exit.Signal != "SIGKILL" {
		t.Errorf("after End: %q, %v", rest, exit)
	}
}

func TestEndKillsARootThatIsNoKeeper(t *testing.T) {
	cmd := exec.Command("sleep", "300")
	must(0, cmd.Start())
	defer cmd.Wait()         //nolint:errcheck // it is killed
	defer cmd.Process.Kill() //nolint:errcheck // it should be gone
	root := must(Identify(cmd.Process.Pid))
	if _, _, err := End(t.Context(), root); err != nil || root.Alive() {
		t.Error("it lives on:", err)
	}
}
