package worker

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/runtime/sandbox"
	"github.com/rulith-dev/rulith/runtime/worker/audit"
	"github.com/rulith-dev/rulith/runtime/worker/link"
)

// world is an install with a Worker that runs in the test's own process.
type world struct {
	*testing.T
	*worker
	record *installed.Record
	log    strings.Builder
	stop   context.CancelFunc
}

// The home lies outside /tmp, which the sandbox replaces whatever the policy says.
func newWorld(t *testing.T, env ...string) *world {
	t.Helper()
	home, err := os.MkdirTemp("/var/tmp", "rulith worker")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	l := folders.Layout{User: home, Home: home + "/.rulith", Data: home + "/data", System: home + "/system"}
	w := &world{T: t, record: &installed.Record{
		Format: installed.Format, Current: installed.Release{Folder: "1", Version: "1.0.0", Digest: strings.Repeat("0", 64), BuiltIn: true},
		Bwrap: sandbox.Find(l), Service: installed.ServiceNone,
	}}
	w.worker = &worker{layout: l, agent: "default", env: append(env, "PATH="+os.Getenv("PATH")), stderr: &w.log, drainTime: time.Minute}
	for _, dir := range []string{l.Run(), l.Adapters(w.agent)} {
		w.must(os.MkdirAll(dir, 0o700))
	}
	w.must(w.record.Save(l))
	w.write(l.Settings(w.agent), "{}")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(fault.From(err).Text())
	}
}

func (w *world) write(path, text string) {
	w.Helper()
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) open(name string) string {
	w.Helper()
	dir := filepath.Join(w.layout.User, name)
	w.must(os.MkdirAll(dir+"/src", 0o700))
	_, _, err := project.Open(w.Context(), w.layout, w.record, w.agent, dir)
	w.must(err)
	return dir
}

func (w *world) start() *world {
	w.Helper()
	w.must(w.load())
	listener, err := localsock.Listen(w.layout.WorkerSocket(w.agent))
	w.must(err)
	ctx, stop := context.WithCancel(w.Context())
	w.stop = stop
	done := make(chan struct{})
	go func() { defer close(done); w.serve(ctx, listener) }()
	w.Cleanup(func() { stop(); <-done })
	return w
}

type client struct {
	*world
	session *mcp.ClientSession
	news    chan string
}

func (w *world) from(folder string) client {
	w.Helper()
	news := make(chan string, 100)
	session, err := link.Connect(w.Context(), w.layout, w.agent, folder, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { news <- r.Params.Message },
	})
	w.must(err)
	w.Cleanup(func() { session.Close() })
	return client{w, session, news}
}

// ask gives an answer's text, after "ok: " or "failed: ".
func (c client) ask(ctx context.Context, params *mcp.CallToolParams) string {
	result, err := c.session.CallTool(ctx, params)
	if err != nil {
		return "error: " + err.Error()
	}
	text := map[bool]string{false: "ok: ", true: "failed: "}[result.IsError]
	for _, content := range result.Content {
		text += content.(*mcp.TextContent).Text
	}
	structured, _ := json.Marshal(result.StructuredContent)
	return text + "\n" + string(structured)
}

func (c client) expect(name, args string, want ...string) string {
	c.Helper()
	got := c.ask(c.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	c.holds(got, want...)
	return got
}

// begin returns once a shell line, which must print something, is under way.
func (c client) begin(ctx context.Context, line string) <-chan string {
	c.Helper()
	params := &mcp.CallToolParams{Name: "run_command", Arguments: map[string]string{"command": line}}
	params.SetProgressToken(line)
	answer := make(chan string, 1)
	go func() { answer <- c.ask(ctx, params) }()
	select {
	case news := <-c.news:
		c.holds(news, "begun")
	case got := <-answer:
		c.Fatalf("no progress before %s", got)
	}
	return answer
}

func (w *world) holds(got string, want ...string) {
	w.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			w.Errorf("no %q in %.600q", part, got)
		}
	}
}

func (w *world) eventually(what string, met func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("never: %s", what)
		}
	}
}

func (w *world) outcomes() (all string) {
	w.Helper()
	calls, err := audit.Recent(w.layout, 100)
	w.must(err)
	for _, call := range calls {
		all += call.Outcome + " "
	}
	return all
}
