package limits

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/runtime/agent/modeltest"
)

// pour writes until the other end hangs up, and says how much it took.
func pour(w io.Writer) int64 {
	n, _ := io.CopyN(w, endless{}, gib)
	return n
}

func (a account) layout() folders.Layout {
	l, err := folders.Resolve(func(name string) string { return map[string]string{"HOME": a.home}[name] })
	must(a, err)
	return l
}

// supervise runs a supervisor and its roles under the cap, until the test ends.
func (a account) supervise(args ...string) {
	ctx, stop := context.WithCancel(context.Background())
	wait := a.begin(ctx, append([]string{rulith, "start"}, args...)...)
	a.Cleanup(func() {
		stop()
		wait().ends(0)
	})
}

// until waits for a command to say something so many times.
func (a account) until(command, word string, times int) (o outcome) {
	a.Helper()
	for deadline := time.Now().Add(2 * time.Minute); strings.Count(o.output, word) < times; time.Sleep(50 * time.Millisecond) {
		if o = a.run(strings.Fields(command)...); time.Now().After(deadline) {
			a.Fatalf("%q is never said in:\n%.2000s", word, o.output)
		}
	}
	return o
}

func TestToolManifest(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.run("install", "--no-service").ends(0)
	tools := func(n int, more string) string {
		var all []string
		for i := range n {
			all = append(all, fmt.Sprintf(`"t.%d@1":{"adapter":"http"}`, i))
		}
		return `{"format":"rulith-worker-tools/1","tools":{` + strings.Join(all, ",") + more + "}}"
	}
	for name, c := range map[string]struct {
		text, said string
		size       int64
	}{
		"as many as allowed": {text: padded(tools(128, ""), mib), said: `"running"`},
		"a Tool too many":    {text: tools(129, ""), said: "the limit is 128"},
		"30,000 Tools":       {text: tools(30_000, ""), said: "the limit is 128"},
		"a byte too long":    {text: padded(tools(1, ""), mib+1), said: "limit of 1 MiB"},
		"a terabyte":         {size: 1 << 40, said: "limit of 1 MiB"},
		"nested":             {text: strings.Repeat("[", mib), said: "more than 64 deep"},
		"a long timeout":     {text: tools(0, `"t.a@1":{"adapter":"run","entry":"a","timeout":86401}`), said: "24"},
	} {
		t.Run(name, func(t *testing.T) {
			a := a.in(t)
			grown(t, write(t, a.layout().ToolManifest("default"), c.text), max(c.size, int64(len(c.text))))
			a.supervise("--role", "worker")
			if c.said == `"running"` {
				a.until("status --json", c.said, 1)
				return
			}
			a.until("status --json", "needs-setup", 1)
			a.run("tool", "list").refuses(3, c.said, 0)
		})
	}
}

func TestChildMessages(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	archive, key := releasetest.Signed(t, "1.0.0", map[string]string{
		manifest.FileName: `{"schema":"` + manifest.Schema + `","files":{},"roles":{"worker":{"program":"worker"}}}`,
		"worker": `#!/bin/bash
say() { printf '{"protocol":"rulith-local-event","event":%s}' "$1"; head -c "$2" /dev/zero | tr '\0' ' '; echo; }
say '{"type":"availability","state":"needs setup"}' 1048576 >&$NODE_CHANNEL_FD
say '{"type":"availability","state":"needs setup"}' 500M >&$NODE_CHANNEL_FD
head -c 500M /dev/zero
say '{"type":"up"}' 1000000 >&$NODE_CHANNEL_FD
exec sleep 600
`,
	})
	a.run("install", archive, "--key", key, "--no-service").ends(0)
	a.supervise("--role", "worker")
	a.until("status --json", `"running"`, 1)
	if o := a.run("logs").ends(0); o.read > slack {
		t.Errorf("one line of output made a log of %d KiB", o.read/kib)
	}
}

func TestRunning(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	l, project := a.layout(), filepath.Join(a.home, "project")
	model := modeltest.Start(t,
		modeltest.Raw(http.StatusOK, padded("{}", 8*mib+1)),
		modeltest.Turn{Handle: func(w http.ResponseWriter, _ *http.Request) { pour(w) }},
		modeltest.Raw(http.StatusOK, string(zeros(t, 4*gib)), "Content-Encoding", "gzip"),
		modeltest.Turn{Calls: []modeltest.Call{{Name: "list_files", Arguments: `{"path":` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + "}"}}},
		modeltest.Turn{Text: "done"},
		modeltest.Turn{Calls: []modeltest.Call{{Name: "read_file", Arguments: `{"path":"huge"}`}}},
		modeltest.Turn{Text: "read"},
		modeltest.Turn{Text: "taken"},
	)
	grown(t, write(t, project+"/huge", strings.Repeat("a", mib)), 1<<40)
	for i := range 2001 {
		write(t, fmt.Sprint(project, "/many/", i), "")
	}
	for _, command := range []string{
		"install --no-service", "project open " + project,
		"config set agent.env.RULITH_MODEL m", "config set agent.env.RULITH_MODEL_URL " + model.URL + modeltest.Completions,
	} {
		a.run(strings.Fields(command)...).ends(0)
	}
	write(t, l.ToolManifest("default"), `{"format":"rulith-worker-tools/1","tools":{"t.print@1":{"adapter":"run","entry":"print"}}}`)
	script := write(t, l.Adapters("default")+"/print", "#!/bin/sh\nyes | head -c $(echo \"$1\" | tr -dc 0-9)\n")
	must(t, os.Chmod(script, 0o700))
	a.supervise()
	a.until("status --json", `"running"`, 2)

	t.Run("Tools", func(t *testing.T) { checkTools(a.in(t), model.URL) })
	t.Run("MCP", func(t *testing.T) { checkMCP(a.in(t)) })
	t.Run("sockets", func(t *testing.T) { checkSockets(a.in(t)) })
	t.Run("page", func(t *testing.T) { checkPage(a.in(t)) })
	t.Run("model", func(t *testing.T) {
		a := a.in(t)
		for range 3 {
			a.run("task", "go").refuses(1, "larger than 8 MiB", 0)
		}
		a.run("task", "go").ends(0, "100")

		a.run("task", "go").ends(0)
		sent := model.Requests()
		before, after := sent[len(sent)-2].Body, sent[len(sent)-1].Body
		if n := len(after) - len(before); n < 64*kib || n > 65*kib || !strings.Contains(after, "bytes left out") {
			t.Errorf("of 256 KiB the model got %d", n/kib)
		}

		// Linux takes no argument of over 128 KiB, so the text comes as words.
		task := append([]string{"task", filler[:32*kib-31]}, slices.Repeat([]string{filler}, 31)...)
		a.run(task...).ends(0, "taken")
		task[1] += "a"
		a.run(task...).refuses(2, "longer than 1 MiB", 0)
	})
	t.Run("side by side", func(t *testing.T) { checkTurns(a.in(t), project) })
	t.Run("git", func(t *testing.T) {
		for _, size := range []int64{mib + 1, 1 << 40} {
			write(t, project+"/.git/HEAD", "ref: refs/heads/main\n")
			grown(t, write(t, project+"/.git/config", ""), size)
			a.in(t).run("exec", "--project", project, "--", "true").refuses(126, "at most 1 MiB", 0)
		}
		grown(t, project+"/.git/config", 0)
		for i := range 4096 {
			write(t, fmt.Sprint(project, "/.git/hooks/", i, ".sample"), "")
		}
		a.in(t).run("exec", "--project", project, "--", "true").ends(0)
		write(t, project+"/.git/hooks/last.sample", "")
		a.in(t).run("exec", "--project", project, "--", "true").refuses(126, "more than 4096 entries", 0)
	})
	a.noRoleDied(2)
}

func (a account) noRoleDied(roles int) {
	a.Helper()
	if o := a.until("status --json", `"running"`, roles); regexp.MustCompile(`"restarts": ?[1-9]`).MatchString(o.output) {
		a.Errorf("a role died:\n%s", o.output)
	}
}

// mcpCalls is a session that makes one call so many times, without waiting for answers.
func mcpCalls(tool, arguments string, times int) io.Reader {
	var session strings.Builder
	session.WriteString(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`)
	for i := range times {
		fmt.Fprintf(&session, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", i+1, tool, arguments)
	}
	return strings.NewReader(session.String())
}

// checkTurns has each command count those at work beside it, once 64 have begun and a lock is let go.
func checkTurns(a account, project string) {
	const calls = 100
	dir := project + "/turns"
	gate, err := os.Open(write(a, project+"/gate", ""))
	must(a, err)
	defer gate.Close()
	must(a, os.Mkdir(dir, 0o700))
	must(a, syscall.Flock(int(gate.Fd()), syscall.LOCK_EX))
	command := `{"timeout":600,"command":"me=$(mktemp -p turns); flock gate sh -c 'echo beside=$(ls turns | wc -l).; rm $0' $me"}`
	wait := a.given(mcpCalls("run_command", command, calls)).begin(a.Context(), rulith, "mcp")
	for deadline, begun := time.Now().Add(2*time.Minute), 0; begun < 64 && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		entries, _ := os.ReadDir(dir)
		begun = len(entries)
	}
	time.Sleep(time.Second) // for a 65th to show itself
	must(a, gate.Close())
	output, most := wait().ends(0).output, 0
	for _, found := range regexp.MustCompile(`beside=(\d+)\.`).FindAllStringSubmatch(output, -1) {
		n, _ := strconv.Atoi(found[1])
		most = max(most, n)
	}
	if answers := strings.Count(output, `"result"`) - 1; most != 64 || answers != calls || strings.Contains(output, `"isError":true`) {
		a.Errorf("%d calls ran side by side, and %d were answered:\n%.3000s", most, answers, output)
	}
}

func checkTools(a account, ownServer string) {
	call := func(tool, format string, args ...any) outcome {
		a.Helper()
		return a.given(strings.NewReader(fmt.Sprintf(format, args...))).run("tool", "call", tool, "-")
	}
	call("t.print@1", `{"n":%d}`, mib).ends(0)
	for _, size := range []int64{mib + 1, 1 << 50} {
		call("t.print@1", `{"n":%d}`, size).ends(1, "more than 1 MiB", "write a file")
	}
	for _, size := range []int{120*kib + 1, 2*mib - kib} {
		call("t.print@1", `{"n":%q}`, strings.Repeat("a", size-len(`{"n":""}`))).ends(1, "120 KiB", "in a file")
		call("run_command", `{"command":%q}`, strings.Repeat("a", size)).ends(1, "120 KiB", "to a file")
	}
	for _, size := range []int{8*kib + 1, mib} {
		call("web_fetch", `{"url":%q}`, ownServer+"/"+strings.Repeat("a", size-len(ownServer)-1)).ends(1, "8192 bytes")
	}
	call("run_command", `{"command":"true","timeout":3601}`).ends(1, "to 3600")
	call("run_command", `{"command":%s}`, strings.Repeat("[", mib)).ends(2, "more than 64 deep")

	for most, o := range map[int]outcome{
		33 * kib:  call("run_command", `{"command":"head -c 500M /dev/zero | tr '\\0' a"}`).ends(0, "left out"),
		257 * kib: call("read_file", `{"path":"huge","limit":%d}`, int64(1)<<40).ends(0, "262144"),
	} {
		if len(o.output) > most {
			a.Errorf("a result of %d KiB, where %d are the most", len(o.output)/kib, most/kib)
		}
	}
	if n := strings.Count(call("list_files", `{"path":"many"}`).ends(0, "the first 2000").output, "0 bytes"); n != 2000 {
		a.Errorf("%d names are listed", n)
	}
}

func checkMCP(a account) {
	a.given(strings.NewReader(strings.Repeat("a", 16*mib)+"\n")).run("mcp").refuses(2, "16 MiB", 16*mib)
	a.given(endless{}).run("mcp").refuses(2, "16 MiB", 16*mib)

	call := func(tool, arguments string) outcome {
		a.Helper()
		return a.given(mcpCalls(tool, arguments, 1)).run("mcp")
	}
	for _, size := range []int{8*mib + 1, 16*mib - kib} {
		call("write_file", `{"path":"new","content":"`+strings.Repeat("a", size)+`"}`).ends(0, "larger than 8 MiB", `"isError":true`)
	}
	a.run("tool", "call", "read_file", `{"path":"new"}`).ends(1)
	call("list_files", "{"+keys(15*mib)+"}").ends(0, `"isError":true`)
	call("list_files", strings.Repeat("[", 7*mib)+strings.Repeat("]", 7*mib)).ends(0, `"error"`)
}

// checkSockets sends each socket a line that never ends.
func checkSockets(a account) {
	l := a.layout()
	for _, c := range []struct {
		path, opening, said string
		limit               int64
	}{
		{l.ControlSocket(), "", "65536 bytes", 64 * kib},
		{l.WorkerSocket("default"), "", "", 256 * kib},
		{l.WorkerSocket("default"), `{"protocol":"rulith-worker-link/1"}` + "\n\"", "", 16 * mib},
		{l.AgentSocket("default"), "", "no whole task", 8 * mib},
	} {
		conn, err := localsock.Dial(a.Context(), c.path)
		must(a, err)
		_, err = io.WriteString(conn, c.opening)
		must(a, err)
		taken := pour(conn)
		said, _ := io.ReadAll(io.LimitReader(conn, mib)) // unread bytes end it with a reset
		must(a, conn.Close())
		if taken > c.limit+slack || taken < c.limit-32*kib || !strings.Contains(string(said), c.said) {
			a.Errorf("%s took %d KiB for a limit of %d, and said %q", filepath.Base(c.path), taken/kib, c.limit/kib, said)
		}
	}
}

func checkPage(a account) {
	ticket, err := url.Parse(strings.TrimSpace(a.run("open", "--ticket").ends(0).output))
	must(a, err)
	origin, session := "http://"+ticket.Host, ""
	send := func(method, path, extra string, body io.Reader) (int, string) {
		request, err := http.NewRequestWithContext(a.Context(), method, origin+path, body)
		must(a, err)
		request.Header = http.Header{"Origin": {origin}, "X-Rulith-Session": {session}, "X-Extra": {extra}}
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return 0, err.Error()
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(text)
	}
	_, document := send(http.MethodGet, ticket.RequestURI(), "", nil)
	session, _, _ = strings.Cut(regexp.MustCompile(`[A-Z2-7]{26} [A-Z2-7]{26}`).FindString(document), " ")

	body := func(size int) io.Reader { return strings.NewReader(padded("{", size-1) + "}") }
	if status, text := send(http.MethodPost, "/api/project/revoke", "", body(256*kib)); status != http.StatusUnprocessableEntity {
		a.Errorf("a body at the limit: %d %s", status, text)
	}
	if status, text := send(http.MethodPost, "/api/project/revoke", "", body(256*kib+1)); status != http.StatusBadRequest || !strings.Contains(text, "256 KiB") {
		a.Errorf("a body past the limit: %d %s", status, text)
	}
	// net/http allows 4 KiB more than it is told to.
	if status, text := send(http.MethodGet, "/status", filler[:20*kib], nil); status != http.StatusRequestHeaderFieldsTooLarge {
		a.Errorf("headers past the limit: %d %s", status, text)
	}
	rest, sending := io.Pipe()
	taken := make(chan int64)
	go func() { taken <- pour(sending) }()
	send(http.MethodPost, "/api/project/revoke", "", io.MultiReader(strings.NewReader(`"`), rest))
	must(a, rest.Close())
	if n := <-taken; n > 64*mib {
		a.Errorf("the page took %d MiB", n/mib)
	}
}
