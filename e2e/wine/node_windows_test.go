//go:build wine

package wine_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/testrole"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func bothOnline(s control.Status) bool {
	agent := s.Role("default", control.AgentRole)
	return workerRuns(s) && agent.State == control.Running && agent.Availability == "online" && worker(s).Availability == "online"
}

func TestSignedNodeRelease(t *testing.T) {
	a := newAccount(t, unenforcedBuild)
	archive, key := releasetest.Signed(t, "1.0.0", testrole.Files())
	before := a.traces()
	a.must("install", archive, "--key", key)
	a.await("the Worker waits for settings", func(s control.Status) bool { return worker(s).State == control.NeedsSetup })
	pidFile := filepath.Join(a.dir, "grandchild")
	a.must("config", "set", "agent.env.RULITH_TOKEN", "the-agents-secret")
	a.must("config", "set", "worker.env.RULITH_CONNECTION", "a-connection")
	a.must("config", "set", "worker.env.TESTROLE_GRANDCHILD", pidFile)
	a.must("config", "set", "worker.env.RULITH_CONNECTION_KEY", "the-workers-secret")
	s := a.await("both roles are online", bothOnline)
	tree := func() []proctree.Identity {
		text, err := os.ReadFile(pidFile)
		a.check(err)
		grandchild, err := strconv.Atoi(strings.TrimSpace(string(text)))
		a.check(err)
		return []proctree.Identity{a.process(worker(s).PID), a.process(grandchild)}
	}
	awaitGone := func(old []proctree.Identity) {
		a.until("the old Worker's tree is gone", func() bool { return !old[0].Alive() && !old[1].Alive() })
	}

	t.Log("Wine has no csc.exe, which a Node Worker needs")
	a.must("status").has("the Node Worker's commands are refused", "csc.exe")
	a.doctor(map[string]check.Status{"node": check.OK, "csc": check.Fail})

	t.Log("a killed Worker takes its tree along, and its next start looks for csc.exe again")
	framework := filepath.Join(os.Getenv("SystemRoot"), "Microsoft.NET")
	a.write(filepath.Join(framework, `Framework64\v4.0.30319\csc.exe`), "only its presence is checked")
	defer os.RemoveAll(framework)
	old, restarts := tree(), worker(s).Restarts
	a.check(old[0].Kill())
	s = a.await("another Worker runs", func(now control.Status) bool { return bothOnline(now) && worker(now).Restarts > restarts })
	awaitGone(old)
	a.must("status").lacks("csc.exe")
	a.doctor(map[string]check.Status{"csc": check.OK})

	t.Log("a killed supervisor returns, and nothing of the old one is left")
	old = tree()
	a.check(a.process(s.Supervisor.PID).Kill())
	s = a.await("another supervisor runs", func(now control.Status) bool {
		return bothOnline(now) && !now.Supervisor.StartedAt.Equal(s.Supervisor.StartedAt)
	})
	awaitGone(old)

	t.Log("one changed byte blocks the next start of a role, and install repairs it")
	a.changeByte(filepath.Join(s.Release.Path, `lib\role.mjs`))
	a.check(tree()[0].Kill())
	a.await("the Worker is blocked", func(now control.Status) bool { return worker(now).State == control.Blocked })
	a.must("status").has("lib/role.mjs")
	a.must("install", archive)
	s = a.await("both roles are online", bothOnline)

	t.Log("a stop reaches node.exe over its channel")
	old = tree()
	a.must("service", "stop")
	a.must("logs", "-n", "12").has("worker stopping (managed)", "agent stopping (managed)")
	awaitGone(old)

	a.program = a.Binary()
	a.must("uninstall", "--yes", "--purge")
	a.awaitTraces(before)
}
