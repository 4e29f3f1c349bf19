package proctree

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

func TestOnlyAKeepersChildIsIntercepted(t *testing.T) {
	tree, out := piped(t, Spec{Path: must(os.Executable()), Env: []string{"OWN=echo $PPID; exec sleep 300", "PATH=" + os.Getenv("PATH")}})
	var grandchild int
	must(fmt.Fscanln(out, &grandchild))
	root, child := must(Identify(keeperOf(tree).Pid)), must(Identify(must(statOf(grandchild)).parent))
	threads := keeper.Numbered(fmt.Sprintf("/proc/%d/task", child.PID))
	if len(threads) < 2 {
		t.Fatal("a Go program with these threads only:", threads)
	}
	for _, pid := range append(threads, grandchild, os.Getpid()) {
		if id, ok := keptChild(root, pid); ok != (pid == child.PID) || ok && id != child {
			t.Errorf("the child is %v, and pid %d gave %v, %v", child, pid, id, ok)
		}
	}
	if _, ok := keptChild(child, grandchild); ok {
		t.Error("it took the child of a root that is no keeper")
	}
	if _, ok := keptChild(Identity{PID: root.PID, Start: root.Start + "0"}, child.PID); ok {
		t.Error("it took the child of a keeper that reused the pid")
	}
}

func TestEndDoesNotFreezeItsCaller(t *testing.T) {
	_, out := piped(t, Spec{Path: must(os.Executable()), Env: []string{"END_OWN_TREE=1"}})
	if got, err := out.ReadString('\n'); got != "went on: <nil>\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEndDoesNotFreezeWhatItSpares(t *testing.T) {
	input, feed, _ := os.Pipe()
	defer input.Close()
	s := shell(`echo $$; read go; echo went on`, nil)
	s.Stdin = input
	tree, out := piped(t, s)
	var pid int
	must(fmt.Fscanln(out, &pid))
	_, _, err := End(t.Context(), must(Identify(keeperOf(tree).Pid)), must(Identify(pid)))
	feed.Close()
	if got, _ := io.ReadAll(out); err != nil || string(got) != "went on\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
