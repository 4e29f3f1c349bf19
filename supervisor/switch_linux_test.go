package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

const switchedOff = `"isolation":{"off":true}`

// command registers a real process as a command of an Agent.
func (h *home) command(agent string, isolated bool) proctree.Identity {
	tree, err := proctree.Start(proctree.Spec{Path: "sleep", Args: []string{"300"}, Linger: true, Admit: func(root proctree.Identity) error {
		_, err := running.Enter(h.Layout, running.Command{Agent: agent, Isolated: isolated, Root: root})
		return err
	}})
	h.must(err)
	h.t.Cleanup(tree.Kill)
	id, err := proctree.Identify(tree.PID())
	h.must(err)
	return id
}

func TestSwitchingOffWaitsForTheRunningCommand(t *testing.T) {
	h := newHome(t)
	worker := h.start().Role("default", "worker").PID
	h.command("another", true)
	command := h.command("default", true)

	turn, err := manage.IsolationOff(h.ctx(), h.Layout, "default")
	h.must(err)
	if status := h.reload(); turn.Restart != manage.RestartAfterCommand || !status.Agents[0].RestartPending || status.Role("default", "worker").PID != worker {
		t.Fatalf("after %+v the status is %+v", turn, status)
	}
	h.must(command.Kill())
	h.awaitRole("worker", control.Running, worker)
	if h.report("default", "worker").Env[sandboxVar] != "off" || h.reload().Agents[0].RestartPending {
		t.Error("the Worker did not take the switch")
	}
}

func TestSwitchingBackCallsOffTheRestart(t *testing.T) {
	h := newHome(t)
	h.start()
	worker := h.awaitRole("worker", control.Running, 0).PID
	command := h.command("default", true)
	_, err := manage.IsolationOff(h.ctx(), h.Layout, "default")
	h.must(err)
	turn, err := manage.IsolationOn(h.ctx(), h.Layout, "default")
	h.must(err)
	if status := h.reload(); turn.Restart != "" || !command.Alive() || status.Agents[0].RestartPending || status.Role("default", "worker").PID != worker {
		t.Errorf("after %+v the status is %+v", turn, status)
	}
}

func TestARunningCommandDelaysNoOtherChange(t *testing.T) {
	h := newHome(t)
	worker := h.start().Role("default", "worker").PID
	h.command("default", true)
	h.configure("default", nil, vars{"RULITH_CONNECTION": "another"}, switchedOff)
	h.awaitRole("worker", control.Running, worker)
}

func TestSwitchingOnEndsWhatTheWorkerStarted(t *testing.T) {
	h := newHome(t)
	file := filepath.Join(h.Layout.User, "job")
	h.configure("default", nil, vars{"TESTROLE_GRANDCHILD": file, "TESTROLE_IGNORE_STOP": "1"}, switchedOff)
	worker, err := proctree.Identify(h.start().Role("default", "worker").PID)
	h.must(err)
	text, err := os.ReadFile(file)
	h.must(err)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))

	turn, err := manage.IsolationOn(h.ctx(), h.Layout, "default")
	h.must(err)
	if turn.Restart != manage.RestartNow || len(turn.Stopped) != 1 || turn.Stopped[0].PID != pid || turn.Stopped[0].Alive() || worker.Alive() {
		t.Fatalf("got %+v and %+v, want pid %d stopped", turn, turn.Ended, pid)
	}
	h.awaitRole("worker", control.Running, worker.PID)
	if _, set := h.report("default", "worker").Env[sandboxVar]; set {
		t.Error("the new Worker is unisolated")
	}
}

func TestTheSupervisorEndsUnisolatedCommandsByItself(t *testing.T) {
	h := newHome(t)
	h.configure("loose", nil, nil, switchedOff)
	whileDown, isolated, byHand := h.command("default", false), h.command("default", true), h.command("loose", false)
	worker := h.start().Role("loose", "worker").PID
	if whileDown.Alive() || !isolated.Alive() || !byHand.Alive() {
		t.Fatal("the start did not end exactly the unisolated command of the isolated Agent")
	}
	h.configure("loose", nil, nil)
	h.await(func(s control.Status) bool { return s.Role("loose", "worker").PID != worker })
	if byHand.Alive() {
		t.Error("a hand edit ended nothing")
	}
	h.stop()
	h.contains(h.log(), fmt.Sprintf("stopped sleep (pid %d)", whileDown.PID), fmt.Sprintf("stopped sleep (pid %d)", byHand.PID))
}
