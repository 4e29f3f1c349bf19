package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/worker/audit"
	"github.com/rulith-dev/rulith/runtime/worker/link"
)

func TestRunCommand(t *testing.T) {
	w := newWorld(t, "MY_TOKEN=hunter22", "PLAIN=seen").start()
	c := w.from("/")
	c.expect("run_command", `{"command":"true"}`, "failed: refused: no project is open", "fix: run `rulith project open DIR`")
	shop := w.open("shop")
	c.expect("run_command", `{"command":"echo $PLAIN$MY_TOKEN; echo oh >&2"}`, "ok: seen\n[stderr]\noh\n[exit code 0]", `"isolated":true`)
	c.expect("run_command", `{"command":"echo hunter22; exit 7"}`, "failed: ", "exit code 7", `"exitCode":7`)
	c.expect("run_command", `{"command":"sleep 600","timeout":0.2}`, "failed: ", "timeout of 200ms", "fix: ", `"timedOut":true`)
	w.holds(w.outcomes(), "refused ok failed timeout ")
	logged, err := os.ReadFile(w.layout.Logs() + "/audit-default.jsonl")
	w.must(err)
	w.holds(string(logged), `"agent":"default","tool":"run_command","project":"`+shop+`","isolated":true`)
	if strings.Contains(string(logged), "echo") {
		t.Errorf("arguments in %s", logged)
	}

	if got := c.expect("run_command", `{"command":"seq 500000"}`, "ok: 1\n2\n", "bytes left out]", "\n500000\n"); len(got) > 3*maxOutput {
		t.Errorf("%d bytes", len(got))
	}
	c.expect("run_command", `{"command":"git init -q . && git config core.fsmonitor ./mine"}`, "warning: ", `"setAside"`)
	c.expect("run_command", `{"comand":"true"}`, `failed: there is no argument "comand"`)
	c.expect("run_command", `{"command":["true"]}`, `failed: "command" cannot be a JSON array`)
	c.expect("run_command", `{"command":"`+strings.Repeat("x", maxArgument+1)+`"}`, "longer than 120 KiB")

	blog := w.open("blog")
	c.expect("run_command", `{"command":"pwd"}`, "failed: refused", shop, blog)
	c.expect("run_command", `{"command":"pwd","project":"blog"}`, "ok: "+blog+"\n")
	c.expect("run_command", `{"command":"pwd","project":"/usr"}`, "failed: refused")
	w.from(shop+"/src").expect("run_command", `{"command":"pwd"}`, "ok: "+shop+"/src\n")
}

func TestOnlyAnUnisolatedCommandSeesTheSocket(t *testing.T) {
	w := newWorld(t).start()
	c := w.from(w.open("shop"))
	probe := fmt.Sprintf(`{"command":"test -S '%s'"}`, w.layout.WorkerSocket(w.agent))
	c.expect("run_command", probe, "failed: ", `"exitCode":1,`)
	w.write(w.layout.Settings(w.agent), `{"isolation":{"off":true}}`)
	c.expect("run_command", probe, "ok: ", `"isolated":false`)
}

func TestTheAuditLogSaysWhichCallsRanACommand(t *testing.T) {
	w := newWorld(t).start()
	c := w.from(w.open("shop"))
	c.expect("run_command", `{"command":"true"}`, "ok: ")
	c.expect("run_command", `{}`, "failed: ")
	c.expect("list_files", `{}`, "ok: ")
	w.write(w.layout.Settings(w.agent), `{"isolation":{"off":true}}`)
	c.expect("run_command", `{"command":"true"}`, "ok: ")
	calls, err := audit.Recent(w.layout, 10)
	w.must(err)
	var got string
	for _, call := range calls {
		got += fmt.Sprintf("ran=%t,isolated=%t ", call.RanCommand, call.Isolated)
	}
	w.holds(got, "ran=true,isolated=true ran=false,isolated=false ran=false,isolated=false ran=true,isolated=false ")
}

func TestAJobThatHoldsThePipeOutlivesTheCall(t *testing.T) {
	w := newWorld(t).start()
	w.write(w.layout.Settings(w.agent), `{"isolation":{"off":true}}`)
	shop := w.open("shop")
	w.from(shop).expect("run_command", `{"command":"(while test -d src; do sleep 0.05; done; echo late && touch alive) & echo early"}`, "ok: early\n[exit")
	w.must(os.Remove(shop + "/src"))
	w.eventually("the job went on", func() bool { _, err := os.Stat(shop + "/alive"); return err == nil })
}

func TestCancellingOrLeavingEndsTheCommand(t *testing.T) {
	w := newWorld(t).start()
	shop := w.open("shop")
	ctx, cancel := context.WithCancel(t.Context())
	w.from(shop).begin(ctx, "echo begun; sleep 600")
	cancel()
	w.eventually("cancelled", func() bool { return w.outcomes() == "cancelled " })

	conn, err := link.Dial(t.Context(), w.layout, w.agent, shop)
	w.must(err)
	fmt.Fprintln(conn, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"run_command","arguments":{"command":"touch begun; sleep 600"}}}`)
	w.eventually("begun", func() bool { _, err := os.Stat(shop + "/begun"); return err == nil })
	w.must(conn.Close())
	w.eventually("dropped", func() bool { return w.outcomes() == "cancelled cancelled " })
}

func TestAStopDrainsCalls(t *testing.T) {
	w := newWorld(t).start()
	shop := w.open("shop")
	c := w.from(shop)
	answer := c.begin(t.Context(), "echo begun; while test -d src; do sleep 0.05; done; echo finished")
	c.expect("run_command", `{"command":"true"}`, "ok: ")
	w.stop()
	w.eventually("new calls are refused", func() bool { return strings.Contains(c.expect("list_files", `{}`), "is stopping") })
	w.must(os.Remove(shop + "/src"))
	w.holds(<-answer, "ok: begun\nfinished")

	w = newWorld(t)
	w.drainTime = 0
	answer = w.start().from(w.open("shop")).begin(t.Context(), "echo begun; sleep 600")
	w.stop()
	w.eventually("an overdue call is cut", func() bool { return w.outcomes() == "cancelled " })
	<-answer
}

func TestCallsPastTheBoundWait(t *testing.T) {
	w := newWorld(t).start()
	for range maxCalls {
		_, err := w.takeTurn(t.Context())
		w.must(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.takeTurn(ctx); err == nil {
		t.Error("one call too many began")
	}
}

func TestFileTools(t *testing.T) {
	w := newWorld(t).start()
	shop, blog := w.open("shop"), w.open("blog")
	c := w.from(shop + "/src")
	c.expect("write_file", `{"path":"a/b.txt","content":"hello"}`, "ok: wrote 5 bytes")
	c.expect("read_file", `{"path":"`+shop+`/src/a/b.txt","offset":1,"limit":2}`, "ok: el\n", `"offset": 3`)
	c.expect("list_files", `{}`, "ok: a/\n")
	c.expect("list_files", `{"path":".."}`, "ok: src/\n")
	c.expect("write_file", `{"path":"`+blog+`/post","content":""}`, "ok: ")
	c.expect("write_file", `{"path":"a/b.txt"}`, `failed: "content" is missing`)
	w.must(os.Symlink(w.layout.Settings(w.agent), shop+"/src/out"))
	c.expect("read_file", `{"path":"out"}`, "failed: refused")
	w.must(os.Chmod(w.layout.Home, 0o755))
	c.expect("read_file", `{"path":"a/b.txt"}`, "failed: ", "refused")

	newWorld(t, workspaceVar+"=off").start().from("/").expect("read_file", `{}`, "unknown tool")
	c = newWorld(t, workspaceVar+"=Read").start().from("/")
	c.expect("write_file", `{}`, "unknown tool")
	c.expect("read_file", `{}`, `"path" is missing`)
}

func TestWebFetchFollowsTheSettings(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the fetch arrived") }))
	defer server.Close()
	args := `{"url":"` + server.URL + `"}`
	w := newWorld(t).start()
	c := w.from("/")
	c.expect("web_fetch", args, "failed: refused", "is not a public address")
	w.write(w.layout.Settings(w.agent), `{"isolation":{"network":"none"}}`)
	c.expect("web_fetch", args, "failed: refused", "has no network")
	if hosts, err := allowedHosts("a.invalid, *.b.invalid"); err != nil || strings.Join(hosts, "|") != "a.invalid|*.b.invalid" {
		t.Errorf("got %q, %v", hosts, err)
	}
}

func TestBadSettingsAreExit2OnOneLine(t *testing.T) {
	for _, setting := range []string{workspaceVar + "=hunter22", allowHostsVar + "=https://a.invalid", allowHostsVar + "=,"} {
		w := newWorld(t, setting, "MY_TOKEN=hunter22")
		err := fault.From(w.lastWords(w.load()))
		name, _, _ := strings.Cut(setting, "=")
		w.holds(err.Summary, "rulith config set worker.env."+name)
		if err.Code != fault.Usage || strings.Contains(err.Text(), "hunter22") {
			t.Errorf("exit %d: %s", err.Code, err.Text())
		}
	}
}

func TestRunTools(t *testing.T) {
	w := newWorld(t, "MY_TOKEN=hunter22", "PLAIN=seen")
	tools := `"cloud@1":{"adapter":"http"},"pass@1":{"adapter":"run","entry":"env.sh","env":{"pass":["MY_TOKEN"]}},` +
		`"crash@1":{"adapter":"run","entry":"crash.sh","env":{"pass":["MY_TOKEN"]}},"node@1":{"adapter":"run","entry":"a.mjs"},` +
		`"typed@1":{"adapter":"run","entry":"env.sh","params":{"n":"number","i":"integer?","j":"json?"}}`
	for name, script := range map[string]string{"env": `echo "$PLAIN$MY_TOKEN $# $1 $PWD"`, "flood": "yes", "crash": "echo $MY_TOKEN >&2; exit 3"} {
		w.must(os.WriteFile(filepath.Join(w.layout.Adapters(w.agent), name+".sh"), []byte("#!/bin/sh\n"+script), 0o700))
		if name != "crash" {
			tools += fmt.Sprintf(`,"%s@1":{"adapter":"run","entry":"%[1]s.sh"}`, name)
		}
	}
	w.write(w.layout.Adapters(w.agent)+"/a.mjs", "console.log(JSON.parse(process.argv[2]).n + 1)")
	w.write(w.layout.ToolManifest(w.agent), `{"format":"rulith-worker-tools/1","tools":{`+tools+`}}`)
	c := w.start().from("/")
	w.holds(w.log.String(), "not served: cloud@1 (http)")
	c.expect("env@1", `{"a":"$(id) b"}`, `ok: seen 1 {"a":"$(id) b"} `+w.layout.Work(w.agent))
	shop := w.open("shop")
	c.expect("pass_1", `{}`, "ok: hunter22 1 {} "+shop)
	c.expect("typed@1", `{"n":1,"i":2.0,"j":null}`, "ok: seen")
	c.expect("typed@1", `{"n":"1"}`, `failed: "n" must be of type number, not string`)
	c.expect("typed@1", `{"n":1.5,"i":1.5}`, `failed: "i" must be of type integer`)
	c.expect("typed@1", `{"n":1,"z":1}`, `failed: there is no argument "z"`)
	c.expect("typed@1", `{}`, `failed: "n" is missing`)
	c.expect("crash@1", `{}`, "failed: [stderr]\n[redacted]", "exit code 3")
	c.expect("flood@1", `{}`, "failed: ", "more than 1 MiB")
	c.expect("node@1", `{"n":41}`, "ok: 42")
	t.Setenv("PATH", shop)
	c.expect("node@1", `{}`, "failed: node@1 needs Node")
	w.must(os.WriteFile(shop+"/node", []byte("#!/bin/sh\n"), 0o700))
	c.expect("node@1", `{}`, "failed: refused", "where commands can write")
}

func TestAThousandCallsLeakNothing(t *testing.T) {
	w := newWorld(t).start()
	c := w.from(w.open("shop"))
	burst := func(calls int) {
		var callers sync.WaitGroup
		for first := range 32 {
			callers.Go(func() {
				for i := first; i < calls; i += 32 {
					args, _ := json.Marshal(map[string]string{"command": fmt.Sprint("echo ", i)})
					c.expect("run_command", string(args), fmt.Sprintf("ok: %d\n", i))
				}
			})
		}
		callers.Wait()
	}
	burst(32)
	before := measure(w)
	burst(1000)
	w.eventually("all was given back", func() bool {
		after := measure(w)
		return after.children <= before.children && after.files <= before.files &&
			after.goroutines <= before.goroutines && after.heap < before.heap+512<<10
	})
	t.Logf("before %+v, after %+v", before, measure(w))
}

type usage struct {
	children, files, goroutines int
	heap                        uint64
}

func measure(w *world) (u usage) {
	// Before a collection, whose finalizers would close what was leaked.
	files, err := os.ReadDir("/proc/self/fd")
	w.must(err)
	stats, err := filepath.Glob("/proc/[0-9]*/stat")
	w.must(err)
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 && fields[1] == fmt.Sprint(os.Getpid()) {
			u.children++
		}
	}
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	u.files, u.goroutines, u.heap = len(files), runtime.NumGoroutine(), memory.HeapAlloc
	return u
}
