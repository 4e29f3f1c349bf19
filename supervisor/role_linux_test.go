package supervisor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/testrole"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func TestEachRoleGetsOnlyItsOwnAndNoSecretIsShown(t *testing.T) {
	h := newHome(t)
	h.Env = append(h.Env, "RULITH_MODEL_KEY=planted-model", "RULITH_CONNECTION_KEY=planted-connection", "GITHUB_TOKEN=planted-stray")
	h.configure("default", vars{"RULITH_TOKEN": "planted-token", "TESTROLE_PRINT_ENV": "1"}, vars{"TESTROLE_PRINT_ENV": "1", "TESTROLE_PRINT": "planted-stray"})
	h.configure("other", vars{"TESTROLE_PRINT": "bad key planted-token", "TESTROLE_EXIT": "3"}, nil)
	status := h.start()

	for role, want := range map[[2]string][]string{
		{"default", "agent"}: {"RULITH_MODEL_KEY", "RULITH_TOKEN"}, {"default", "worker"}: {"RULITH_CONNECTION_KEY"},
		{"other", "agent"}: nil, {"other", "worker"}: nil,
	} {
		var got []string
		for name, value := range h.report(role[0], role[1]).Env {
			if strings.HasPrefix(value, "planted-") && !strings.HasPrefix(name, "TESTROLE_") {
				got = append(got, name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%v has %v, want %v", role, got, want)
		}
	}
	agent, worker := h.report("default", "agent"), h.report("default", "worker")
	if agent.PID != status.Role("default", "agent").PID || agent.Argv[1] != "--serve" || agent.Env[servePortVar] == "" {
		t.Errorf("the Agent reports %+v", agent)
	}
	if worker.Cwd != filepath.Dir(worker.Argv[0]) || worker.Env[serveKeyVar] != "" {
		t.Errorf("the Worker reports %+v", worker)
	}
	for _, dir := range []string{h.Layout.Work("other"), worker.Env["RULITH_WORKER_ROOT"]} {
		_, err := os.Stat(dir)
		h.must(err)
	}
	h.expect(status.Role("other", "agent"), control.NeedsSetup, "bad key [redacted]")

	h.stop()
	shown, err := json.Marshal(status)
	h.must(err)
	all := h.log() + string(shown)
	h.contains(all, "RULITH_TOKEN=[redacted]", serveKeyVar+"=[redacted]", "sealed on this computer")
	if strings.Contains(all, "planted-") || strings.Contains(all, agent.Env[serveKeyVar]) {
		t.Errorf("a secret shows in %s", all)
	}
}

func TestARestartChecksAgain(t *testing.T) {
	for words, spoil := range map[string]func(*home) func(){
		"rulith-worker.mjs": (*home).tamper,
		"notes": func(h *home) func() {
			path := filepath.Join(h.Layout.Home, "notes")
			h.must(os.Symlink(h.Layout.User, path))
			return func() { h.must(os.Remove(path)) }
		},
	} {
		t.Run(words, func(t *testing.T) {
			h := newHome(t)
			first := h.start().Role("default", "agent")
			h.must(syscall.Kill(first.PID, syscall.SIGKILL))
			second := h.awaitRole("agent", control.Running, first.PID)

			mend := spoil(h)
			h.must(syscall.Kill(second.PID, syscall.SIGKILL))
			h.expect(h.awaitRole("agent", control.Blocked, second.PID), control.Blocked, words)
			h.expect(h.reload().Role("default", "agent"), control.Blocked, words)
			mend()
			if status := h.reload(); status.Role("default", "agent").Restarts != 2 || status.Role("default", "worker").Restarts != 0 {
				t.Errorf("status is %+v", status)
			}
		})
	}
}

func TestARestartTightens(t *testing.T) {
	h := newHome(t)
	first := h.start().Role("default", "agent")
	path := filepath.Join(h.Layout.Home, "notes")
	h.must(os.WriteFile(path, nil, 0o600))
	h.must(os.Chmod(path, 0o644))
	h.must(syscall.Kill(first.PID, syscall.SIGKILL))
	h.awaitRole("agent", control.Running, first.PID)
	h.stop()
	h.contains(h.log(), "notes: mode 0644 is now 0600")
}

func TestAMissingNodeBlocksUntilItIsBack(t *testing.T) {
	h := newHome(t)
	h.pace.retry = 50 * time.Millisecond
	node := h.record.Node
	h.record.Node = filepath.Join(h.Layout.User, "node")
	h.must(h.record.Save(h.Layout))
	role := h.start().Role("default", "agent")
	h.expect(role, control.Blocked, "Node")
	h.contains(role.Fix, "--node")
	h.must(os.Symlink(node, h.record.Node))
	h.awaitRole("agent", control.Running, 0)
}

func TestACrashLoopNeverShowsAsRunning(t *testing.T) {
	h := newHome(t)
	h.pace.proof, h.pace.maxPause = 20*time.Second, 20*time.Millisecond
	h.Roles = []string{"agent"}
	h.configure("default", vars{"TESTROLE_CRASH_AFTER": "50", "TESTROLE_PRINT": "out of luck"}, nil)
	h.start()
	status := h.await(func(s control.Status) bool {
		role := s.Role("default", "agent")
		return role.State == control.Running || role.Crashes >= 5
	})
	h.expect(status.Role("default", "agent"), control.Restarting, "exited with status 1: out of luck")
	h.expect(status.Role("default", "worker"), control.Stopped, "--role")
}

func TestSomeEndsWaitForSettings(t *testing.T) {
	for name, c := range map[string]struct {
		env           vars
		agent, worker control.State
	}{
		"exit 2":    {vars{"TESTROLE_EXIT": "2"}, control.Restarting, control.NeedsSetup},
		"exit 3":    {vars{"TESTROLE_EXIT": "3"}, control.NeedsSetup, control.NeedsSetup},
		"exit 4":    {vars{"TESTROLE_EXIT": "4"}, control.NeedsSetup, control.NeedsSetup},
		"lingering": {vars{"TESTROLE_NO_SETUP": "", "TESTROLE_IGNORE_STOP": "1"}, control.NeedsSetup, control.NeedsSetup},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.pace.drain = 200 * time.Millisecond
			h.configure("default", c.env, c.env)
			h.expect(h.start().Role("default", "agent"), c.agent, "")
			h.configure("default", nil, c.env)
			h.awaitRole("agent", control.Running, 0)
			h.await(func(s control.Status) bool { return s.Role("default", "worker").PID == 0 })
			if worker := h.reload().Role("default", "worker"); worker.State != c.worker || worker.Restarts != 0 || worker.Fix == "" {
				t.Errorf("the Worker is %+v", worker)
			}
		})
	}
}

func TestASlowRoleIsReportedAndWaitedFor(t *testing.T) {
	h := newHome(t)
	h.pace.overdue = 20 * time.Millisecond
	h.configure("default", vars{"TESTROLE_NEVER_READY": "1"}, vars{"TESTROLE_READY_AFTER": "300", "TESTROLE_FLOOD": "5000000"})
	h.expect(h.start().Role("default", "agent"), control.Starting, "still waiting")
	if worker := h.awaitRole("worker", control.Running, 0); worker.Restarts != 0 || worker.Reason != "" {
		t.Errorf("the Worker is %+v", worker)
	}
}

func TestPathsNameOnlyFilesOfTheRelease(t *testing.T) {
	h := newHome(t)
	outside := filepath.Join(releasetest.Dir(t, testrole.Files()), testrole.Worker)
	relative, err := filepath.Rel(h.record.Dir(h.Layout), outside)
	h.must(err)
	h.Roles = []string{"worker"}
	h.start()
	for path, want := range map[string]control.State{
		outside: control.Blocked, relative: control.Blocked, "./" + testrole.Worker: control.Running,
		filepath.Join(h.record.Dir(h.Layout), testrole.Worker): control.Running,
	} {
		h.configure("default", nil, nil, `"paths":{"worker":"`+path+`"}`)
		h.expect(h.reload().Role("default", "worker"), want, "")
	}
}

func TestANativeRole(t *testing.T) {
	h := newHome(t)
	releasetest.Install(t, h.Layout, vars{
		manifest.FileName: `{"schema":"` + manifest.Schema + `","roles":{"worker":{"program":"bin/role","args":["work"]}},
			"files":{"bin/role":{"sha256":"` + strings.Repeat("0", 64) + `"}}}`,
		"bin/role": `#!/bin/sh
echo "$1 for $RULITH_AGENT in $RULITH_HOME"
echo '{"protocol":"rulith-local-event","event":{"type":"up"}}' >&"$NODE_CHANNEL_FD"
exec sleep 600`,
	})
	status := h.start()
	h.expect(status.Role("default", "worker"), control.Running, "")
	h.expect(status.Role("default", "agent"), control.Stopped, "has no agent")
	h.stop()
	h.contains(h.log(), "work for default in "+h.Layout.Home)
}
