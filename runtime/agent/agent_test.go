package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/runtime/agent/model"
	"github.com/rulith-dev/rulith/runtime/agent/modeltest"
)

const key = "planted-model-key-0123"

// bench is an Agent on its socket, between a scripted model and a Worker with three Tools.
type bench struct {
	layout         folders.Layout
	model          *modeltest.Server
	stop           context.CancelFunc
	hanging, freed chan struct{}
}

func start(t *testing.T, path string, script ...modeltest.Turn) *bench {
	t.Helper()
	b := &bench{layout: folders.Layout{Home: t.TempDir()}, model: modeltest.Start(t, script...), hanging: make(chan struct{}), freed: make(chan struct{})}
	env := map[string]string{model.URLVariable: b.model.URL + path, model.NameVariable: "small", model.KeyVariable: key}
	endpoint, err := model.Configure("default", func(name string) string { return env[name] })
	if err = errors.Join(err, os.MkdirAll(b.layout.Run(), 0o700)); err != nil {
		t.Fatal(err)
	}
	listener, err := localsock.Listen(b.layout.AgentSocket("default"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	b.stop = stop
	served := make(chan error)
	go func() { served <- server{endpoint, b.worker, slog.New(slog.DiscardHandler)}.serve(ctx, listener) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return b
}

func (b *bench) worker(ctx context.Context, folder string, o *mcp.ClientOptions) (*mcp.ClientSession, error) {
	worker := mcp.NewServer(&mcp.Implementation{Name: "worker"}, nil)
	for _, name := range []string{"echo", "hang", "reject"} {
		worker.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			switch name {
			case "reject":
				return nil, errors.New("not so")
			case "hang":
				b.hang(ctx)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: folder + " " + string(r.Params.Arguments)}}}, nil
		})
	}
	ours, theirs := mcp.NewInMemoryTransports()
	if _, err := worker.Connect(context.WithoutCancel(ctx), theirs, nil); err != nil {
		return nil, err
	}
	return mcp.NewClient(&mcp.Implementation{Name: "agent"}, o).Connect(ctx, ours, nil)
}

func (b *bench) hang(ctx context.Context) {
	close(b.hanging)
	<-ctx.Done()
	close(b.freed)
}

func (b *bench) submit(ctx context.Context, steps int) (events []string, err error) {
	err = Submit(ctx, b.layout, "default", Task{"do it", "/here", steps}, func(e Event) {
		events = append(events, strings.Join(strings.Fields(fmt.Sprintln(e.Step, e.Type, e.Tool, e.Arguments, e.Text, e.Failed)), " "))
	})
	return events, err
}

func calls(words ...string) (turn modeltest.Turn) {
	for pair := range slices.Chunk(words, 2) {
		turn.Calls = append(turn.Calls, modeltest.Call{Name: pair[0], Arguments: pair[1]})
	}
	return turn
}

func TestTaskGoesOnPastBadCalls(t *testing.T) {
	for _, path := range []string{modeltest.Completions, modeltest.Messages} {
		b := start(t, path,
			modeltest.Raw(529, "busy "+key, "retry-after-ms", "1"),
			calls("echo", `{"n":1}`, "nope", "{}", "echo", `{"n":`, "reject", "{}", "echo", `{"k":"`+key+`"}`),
			modeltest.Turn{Text: "done with " + key})
		events, err := b.submit(t.Context(), 2)
		if err != nil {
			t.Fatal(err)
		}
		all, answered := strings.Join(events, "\n"), b.model.Requests()[2].Body
		for _, want := range []string{
			"busy [redacted]", `1 call echo {"n":1} false` + "\n" + `1 result echo /here {"n":1} false`,
			"the tools are echo, hang, reject true", "1 result reject not so true", "holds the model key true",
			"2 text done with [redacted] false\n2 done false",
		} {
			if !strings.Contains(all, want) || strings.Contains(all, key) {
				t.Errorf("%s: want %q and no key in\n%s", path, want, all)
			}
		}
		for _, want := range []string{`/here {\"n\":1}`, "no tool named", "one valid JSON object", "not so"} {
			if !strings.Contains(answered, want) {
				t.Errorf("%s: the model was not told %q: %s", path, want, answered)
			}
		}
	}
}

func TestStepLimit(t *testing.T) {
	b := start(t, modeltest.Messages, calls("echo", "{}"), modeltest.Turn{Text: "wait", Stop: "pause_turn"}, modeltest.Turn{Text: "too late"})
	_, err := b.submit(t.Context(), 2)
	if fault.CodeOf(err) != fault.Failed || !strings.Contains(fault.From(err).Fix(), "--max-steps 4") || len(b.model.Requests()) != 2 {
		t.Errorf("%d requests, %v", len(b.model.Requests()), err)
	}
}

func TestSilenceIsNoSuccess(t *testing.T) {
	if _, err := start(t, "", modeltest.Turn{}).submit(t.Context(), 2); err == nil || !strings.Contains(err.Error(), "said nothing") {
		t.Error(err)
	}
}

func TestLeavingCancelsWhatRuns(t *testing.T) {
	var b *bench
	for _, turn := range []modeltest.Turn{calls("hang", "{}"), {Handle: func(_ http.ResponseWriter, r *http.Request) { b.hang(r.Context()) }}} {
		b = start(t, "", turn)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-b.hanging; cancel() }()
		if _, err := b.submit(ctx, 2); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		<-b.freed
	}
}

func TestStopTellsTheCaller(t *testing.T) {
	b := start(t, "", calls("hang", "{}"))
	go func() { <-b.hanging; b.stop() }()
	if _, err := b.submit(t.Context(), 2); err == nil || !strings.Contains(err.Error(), "was stopped") {
		t.Fatal(err)
	}
	<-b.freed
}

func TestLongResultKeepsBothEnds(t *testing.T) {
	got := shorten("first" + strings.Repeat("é", resultLimit) + "last")
	if len(got) > resultLimit+50 || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") || !strings.Contains(got, "left out") {
		t.Errorf("%d bytes: %.20s", len(got), got)
	}
}

func FuzzParseTask(f *testing.F) {
	f.Add(`{"protocol":"rulith-task/1","text":"a","maxSteps":1}`)
	f.Add(`{"protocol":"rulith-task/2","text":"a","maxSteps":1}`)
	f.Add(`{"protocol":"rulith-task/1","text":"a"}`)
	f.Fuzz(func(t *testing.T, line string) {
		var sent request
		_ = json.Unmarshal([]byte(line), &sent)
		if task, err := parseTask([]byte(line)); err == nil && (sent.Protocol != protocol || task.Text == "" || task.MaxSteps < 1) {
			t.Errorf("accepted %s", line)
		}
	})
}

func TestDeepArgumentsGoBackToTheModel(t *testing.T) {
	nested := func(depth int) string {
		return `{"big":1e999,"flat":[{}],"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	b := start(t, modeltest.Completions, calls("echo", nested(depthLimit), "echo", nested(depthLimit+1), "echo", nested(2000)), modeltest.Turn{Text: "done"})
	events, err := b.submit(t.Context(), 2)
	all := strings.Join(events, "\n")
	if err != nil || strings.Count(all, "result echo /here") != 1 || strings.Count(all, "nested at most") != 2 {
		t.Errorf("want one call run and two refused, got %v in\n%s", err, all)
	}
}
