package proctree

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/proctree/lineage"
)

// withJob starts a shell that has one job in a group of its own, and ends when told to.
func withJob(t *testing.T, linger bool) (tree *Tree, root, job Identity, leave func()) {
	out, outEnd, _ := os.Pipe()
	inEnd, in, _ := os.Pipe()
	defer out.Close()
	tree, err := Start(Spec{
		Path: "/bin/sh", Args: []string{"-c", "set -m; /bin/sleep 300 & echo $!; read line; exit 7"},
		Stdin: inEnd, Stdout: outEnd, Linger: linger, Admit: func(keeper Identity) error { root = keeper; return nil },
	})
	outEnd.Close()
	inEnd.Close()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Kill(); tree.Wait(); in.Close() })
	var pid int
	_, _ = fmt.Fscanln(out, &pid)
	if job, err = Identify(pid); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if saved, _, _ := lineage.Load(root.id()); slices.Contains(saved.Members, job.id()) {
			return tree, root, job, func() { in.Close() }
		} else if time.Now().After(deadline) {
			t.Fatal("the keeper did not record the job")
		}
	}
}

func TestAJobEndsWithItsTree(t *testing.T) {
	for name, end := range map[string]func(*Tree, Identity, func()){
		"child ends":    func(_ *Tree, _ Identity, leave func()) { leave() },
		"Kill":          func(tree *Tree, _ Identity, _ func()) { tree.Kill() },
		"owner is gone": func(tree *Tree, _ Identity, _ func()) { _ = tree.hold.(*kept).conn.CloseWrite() },
		"keeper killed": func(_ *Tree, root Identity, _ func()) { _ = root.Kill() },
	} {
		tree, root, job, leave := withJob(t, false)
		end(tree, root, leave)
		if tree.Wait(); job.Alive() {
			t.Errorf("%s: the job lives on", name)
		}
	}
}

func TestEndFindsALingeringJob(t *testing.T) {
	tree, root, job, leave := withJob(t, true)
	leave()
	if exit := tree.Wait(); exit.Code != 7 || !job.Alive() {
		t.Fatal("the job did not linger:", exit)
	}
	stopped, survivors, err := End(context.Background(), root)
	if err != nil || len(stopped) != 1 || len(survivors) > 0 || job.Alive() || root.Alive() {
		t.Errorf("stopped %v, left %v: %v", stopped, survivors, err)
	}
}
