package supervisor

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/internal/testrole"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func TestAnEditRestartsOnlyTheRoleConcerned(t *testing.T) {
	h := newHome(t)
	before := h.start()
	h.configure("default", vars{"RULITH_MODEL": "another"}, vars{"BLANK": ""}, `"note":"unknown keys change nothing"`)
	agent := h.awaitRole("agent", control.Running, before.Role("default", "agent").PID)
	worker := h.reload().Role("default", "worker")
	if worker.PID != before.Role("default", "worker").PID || h.report("default", "agent").Env["RULITH_MODEL"] != "another" {
		t.Fatalf("the Agent is %+v, and the Worker %+v", agent, worker)
	}

	h.must(os.WriteFile(h.Layout.ToolManifest("default"), []byte("{}"), 0o600))
	worker = h.awaitRole("worker", control.Running, worker.PID)
	h.configure("default", vars{"RULITH_MODEL": "another"}, nil, `"roles":["agent"]`)
	h.awaitRole("worker", control.Stopped, worker.PID)
	if now := h.reload().Role("default", "agent"); now.PID != agent.PID {
		t.Errorf("the Agent is %+v", now)
	}
}

func TestOnlyACrashCountsAsARecovery(t *testing.T) {
	h := newHome(t)
	h.start()
	expect := func(after string, restarts, recoveries int) control.Role {
		t.Helper()
		agent := h.reload().Role("default", "agent")
		if agent.Restarts != restarts || agent.Recoveries != recoveries {
			t.Fatalf("after %s the Agent is %+v, want %d restarts and %d recoveries", after, agent, restarts, recoveries)
		}
		return agent
	}
	h.configure("default", vars{"RULITH_MODEL": "another"}, nil)
	expect("an edit", 1, 0)
	releasetest.Install(t, h.Layout, testrole.Files())
	agent := expect("an upgrade", 2, 0)
	h.must(syscall.Kill(agent.PID, syscall.SIGKILL))
	h.awaitRole("agent", control.Running, agent.PID)
	expect("a crash", 3, 1)
	h.configure("default", nil, nil)
	expect("an edit that followed a crash", 4, 1)
}

func TestASaveThatRestartsNothingIsTightened(t *testing.T) {
	h := newHome(t)
	before := h.start()
	h.must(os.Chmod(h.Layout.Settings("default"), 0o644))
	if after := h.reload(); after.Role("default", "agent").PID != before.Role("default", "agent").PID {
		t.Errorf("status is %+v", after)
	}
	h.stop()
	h.contains(h.log(), "local.json: mode 0644 is now 0600")
}

func TestBrokenSettingsTakeNothingDown(t *testing.T) {
	h := newHome(t)
	h.save("broken", "{")
	before := h.start()
	h.expect(before.Role("broken", "agent"), control.Blocked, "local.json")

	h.save("default", "{")
	after := h.await(func(s control.Status) bool { return s.Agents[0].Reason != "" })
	agent := after.Role("default", "agent")
	if agent != before.Role("default", "agent") {
		t.Fatalf("the Agent is %+v", agent)
	}
	// It even comes back from a crash, on the last good settings.
	h.must(syscall.Kill(agent.PID, syscall.SIGKILL))
	h.awaitRole("agent", control.Running, agent.PID)

	h.configure("broken", nil, nil)
	h.await(func(s control.Status) bool { return s.Role("broken", "agent").State == control.Running })
}

func TestAgentsComeAndGo(t *testing.T) {
	h := newHome(t)
	h.Roles = []string{"worker"}
	h.start()
	for range 2 {
		h.configure("a", nil, nil)
		status := h.await(func(s control.Status) bool { return s.Role("a", "worker").State == control.Running })
		if status.Agents[0].Name != "default" {
			t.Errorf("%s is listed first", status.Agents[0].Name)
		}
		h.must(os.RemoveAll(h.Layout.Agents()))
		h.await(func(s control.Status) bool { return len(s.Agents) == 1 })
		if syscall.Kill(status.Role("a", "worker").PID, 0) == nil {
			t.Fatal("a removed Agent's Worker lives on")
		}
	}
}

func TestReloadMovesToTheRecordedRelease(t *testing.T) {
	h := newHome(t)
	h.start()
	dir := releasetest.Install(t, h.Layout, testrole.Files()).Dir(h.Layout)
	if status := h.reload(); status.Release.Path != dir || status.Release.Signer == "" {
		t.Errorf("the release is %+v", status.Release)
	}
	for _, kind := range control.RoleNames() {
		if script := h.report("default", kind).Argv[0]; !strings.HasPrefix(script, dir) {
			t.Errorf("the %s runs %s", kind, script)
		}
	}
}
