//go:build wine

package wine_test

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/runtime/agent/modeltest"
	"github.com/rulith-dev/rulith/supervisor"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func TestTheNormalBuildRefusesFoldersThatItCannotProtect(t *testing.T) {
	a := newAccount(t, normalBuild)
	before := a.traces()
	a.exits(5, "install").has(a.Home, "hint:")
	a.awaitTraces(before)

	t.Log("nor does it use an install that the test build made")
	seam := newAccount(t, unenforcedBuild)
	seam.must("install", "--no-service")
	a.exits(5, "start").has(a.Home)
	a.doctor(map[string]check.Status{"credentials": check.Fail})
	seam.doctor(map[string]check.Status{"credentials": check.OK})
}

func TestBuiltInRelease(t *testing.T) {
	a := newAccount(t, unenforcedBuild)
	before := a.traces()
	a.must("install").has("sealed on this computer")
	s := a.await("the Worker runs", workerRuns)
	a.must("status").has("model commands will be refused").lacks("csc.exe")
	a.doctor(map[string]check.Status{"release": check.OK, "service": check.OK, "csc": check.OK, "isolation": check.Fail})

	t.Log("a killed Worker returns, and so does a killed supervisor")
	a.check(a.process(worker(s).PID).Kill())
	s = a.await("another Worker runs", func(now control.Status) bool { return workerRuns(now) && worker(now).Restarts == 1 })
	orphan := a.process(worker(s).PID)
	a.check(a.process(s.Supervisor.PID).Kill())
	s = a.await("another supervisor runs", func(now control.Status) bool {
		return workerRuns(now) && !now.Supervisor.StartedAt.Equal(s.Supervisor.StartedAt)
	})
	a.until("the old Worker is gone", func() bool { return !orphan.Alive() })

	t.Log("one changed byte is refused, and install repairs it")
	a.changeByte(filepath.Join(s.Release.Path, `example\data\input.csv`))
	a.exits(4, "service", "restart").has("example/data/input.csv")
	a.exits(3, "status").has("example/data/input.csv", "rulith install")
	a.must("install")
	last := a.process(worker(a.await("the Worker runs", workerRuns)).PID)

	t.Log("uninstall, by the installed program, leaves no trace")
	a.program = a.Binary()
	a.must("uninstall", "--yes", "--purge")
	if last.Alive() {
		t.Error("the Worker still runs")
	}
	a.awaitTraces(before)
}

func TestCommandsAndTools(t *testing.T) {
	a := newAccount(t, unenforcedBuild)
	a.must("install")
	a.must("project", "open", a.dir)
	a.await("the Worker runs", workerRuns)
	line := func(command string) []string {
		arguments, _ := json.Marshal(map[string]string{"command": command})
		return []string{"tool", "call", "run_command", string(arguments)}
	}
	ran := filepath.Join(a.dir, "it ran.txt")

	t.Log("Wine enforces no label, and the decoy shows it")
	a.exits(126, "exec", "--", "cmd.exe", "/c", `echo yes>"it ran.txt"`).has("decoy")
	a.exits(1, line(`echo yes>"it ran.txt"`)...).has("decoy")
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("a refused command ran")
	}

	t.Log("with the switch off, commands run")
	a.must("isolation", "off", "--yes")
	a.exits(7, "exec", "--", "cmd.exe", "/c", "exit 7")
	a.must(line(`echo yes>"it ran.txt" && type "it ran.txt"`)...).has("yes")
	a.exits(1, line("echo one\necho two")...).has("several lines")
	a.exits(1, line("echo "+strings.Repeat("x", 8<<10))...).has("longer than 7 KiB")
	a.must("tool", "call", "read_file", `{"path":"it ran.txt"}`).has("yes")

	t.Log("a new Tool Manifest is noticed, and a .cmd entry runs none of its argument")
	a.write(filepath.Join(a.Adapters("default"), "show.cmd"), "@node.exe -p process.argv[1] %*\r\n")
	a.write(a.ToolManifest("default"), `{"format":"rulith-worker-tools/1","tools":{"test.show@1":{"adapter":"run","sourceTypes":["file"],"entry":"show.cmd"}}}`)
	a.until("the Tool is listed", func() bool { return strings.Contains(a.run("tool", "list").text, "show") })
	const hostile = `{"text":"a & echo b | c > d"}`
	a.must("tool", "call", "test.show@1", hostile).has(hostile)
	a.exits(1, "tool", "call", "test.show@1", `{"text":"`+strings.Repeat("x", 4<<10)+`"}`).has("longer than 3 KiB")

	t.Log("the Agent does a task with the Worker's Tools")
	model := modeltest.Start(t,
		modeltest.Turn{Calls: []modeltest.Call{{Name: "run_command", Arguments: `{"command":"node -p 1234*2"}`}}},
		modeltest.Turn{Text: "all done"})
	a.must("config", "set", "agent.env.RULITH_MODEL_URL", model.URL+modeltest.Completions)
	a.must("config", "set", "agent.env.RULITH_MODEL", "scripted")
	a.await("the Agent runs", func(s control.Status) bool { return s.Role("default", control.AgentRole).State == control.Running })
	a.must("task", "double it").has("all done")
	said{t, model.Requests()[1].Body}.has("2468")
}

func TestTheExample(t *testing.T) {
	a := newAccount(t, unenforcedBuild)
	a.must("install")
	a.must("example", "my sums")
	a.must("isolation", "off", "--yes", "--agent", "example")
	call := func(code int, step string) said {
		t.Helper()
		return a.exits(code, "tool", "call", "--agent", "example", "example."+step+"@1")
	}
	call(0, "read").has("pencil: 12 x 0.35 = 4.20")
	call(0, "total").has("wrote 28.45")
	call(0, "check").has("verified: 28.45")
	a.write(filepath.Join(a.dir, `my sums\data\total.txt`), "28.46\r\n")
	call(1, "check").has("wrong total")
	a.must("agent", "remove", "example", "--yes")
	if _, err := os.Stat(a.AgentHome("example")); err == nil {
		t.Error("the Agent's folder is left")
	}
}

func TestFollowingTheLogDoesNotHoldItInPlace(t *testing.T) {
	a := newAccount(t, unenforcedBuild)
	a.must("install")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	follow := exec.CommandContext(ctx, a.program, "logs", "-f")
	output, err := follow.StdoutPipe()
	a.check(err)
	a.check(follow.Start())
	defer func() { cancel(); _ = follow.Wait() }()
	lines := bufio.NewScanner(output)
	hear := func(words string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), words) {
				return
			}
		}
		t.Fatalf("logs -f never printed %q", words)
	}
	hear("default/worker is ready")
	a.must("service", "stop")
	hear("supervisor: stopped")
	log := filepath.Join(a.Logs(), supervisor.LogName)
	a.check(os.Rename(log, log+".1"))
	a.must("service", "start")
	hear("default/worker is ready")
}
