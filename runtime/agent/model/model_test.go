package model

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/agent/modeltest"
)

const key = "planted-model-key-0123"

func configure(url, name, key string, more ...string) (Endpoint, error) {
	env := map[string]string{URLVariable: url, NameVariable: name, KeyVariable: key, MaxTokensVariable: strings.Join(more, "")}
	return Configure("review", func(name string) string { return env[name] })
}

func begin(t *testing.T, path string, script ...modeltest.Turn) (*Conversation, *modeltest.Server) {
	t.Helper()
	server := modeltest.Start(t, script...)
	e, err := configure(server.URL+path+"?secret=in-query", "small", key)
	if err != nil {
		t.Fatal(err)
	}
	return e.Begin("rules", "task", []Tool{{"add", "Adds.", json.RawMessage(`{"type":"object"}`)}}), server
}

func TestURLChoosesTheAPI(t *testing.T) {
	for given, want := range map[string]string{
		"http://127.0.0.1:8080":               "http://127.0.0.1:8080/v1/chat/completions",
		"http://LOCALHOST:8080/v1/":           "http://LOCALHOST:8080/v1/chat/completions",
		"http://[::1]/v1/messages/":           "http://[::1]/v1/messages",
		"https://a.test/x/chat/completions?v": "https://a.test/x/chat/completions?v",
		"https://api.anthropic.com":           "https://api.anthropic.com/v1/messages",
	} {
		e, err := configure(" "+given+" ", "m", key+"\r\n")
		if err != nil || e.url.String() != want || e.messages != strings.HasSuffix(want, "messages") {
			t.Errorf("%q: got %v, messages %v, %v; want %s", given, e.url, e.messages, err, want)
		}
	}
}

func TestBadSettingsNameTheirFix(t *testing.T) {
	if _, err := configure("http://127.0.0.1/v1", "m", ""); err != nil {
		t.Errorf("loopback needs no key: %v", err)
	}
	for _, c := range [][5]string{
		{"", "", "", "", "RULITH_MODEL NAME"},
		{"", "m", key, "", "RULITH_MODEL_URL URL"},
		{key, "m", key, "", "RULITH_MODEL_URL URL"},
		{"http://a.test/v1", "m", key, "", "RULITH_MODEL_URL URL"},
		{"http://127.0.0.1.a.test/v1", "m", key, "", "RULITH_MODEL_URL URL"},
		{"https://me:" + key + "@a.test", "m", key, "", "RULITH_MODEL_URL URL"},
		{"https://a.test", "", key, "", "RULITH_MODEL NAME"},
		{"https://a.test", "m", "", "", "RULITH_MODEL_KEY"},
		{"https://a.test", "m", key + "\nmore", "", "RULITH_MODEL_KEY"},
		{"https://a.test", "m", key, "0", "RULITH_MODEL_MAX_TOKENS N"},
	} {
		_, err := configure(c[0], c[1], c[2], c[3])
		if fault.CodeOf(err) != fault.Usage {
			t.Errorf("%q: got %v, want exit 2", c, err)
		} else if text := fault.From(err).Text(); !strings.Contains(text, "set agent.env."+c[4]+" --agent review`") || strings.Contains(text, key) {
			t.Errorf("%q: %s", c, text)
		}
	}
}

func TestRequests(t *testing.T) {
	const blocks = `{"type":"thinking","thinking":"hm","signature":"c2ln"},{"type":"redacted_thinking","data":"eA=="},` +
		`{"type":"tool_use","id":"a","name":"add","input":{"n":1}}`
	for _, c := range []struct{ path, header, value, reply, want string }{{
		modeltest.Messages, "X-Api-Key", key,
		`{"stop_reason":"tool_use","content":[{"type":"text","text":""},` + blocks + `,{"type":"tool_use","id":"b","name":"add","input":7}]}`,
		`{"model":"small","max_tokens":8192,"system":"rules","messages":[{"role":"user","content":"task"},` +
			`{"role":"assistant","content":[` + blocks + `,{"type":"tool_use","id":"b","name":"add","input":{}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"1"},{"type":"tool_result","tool_use_id":"b","content":"no","is_error":true}]}],` +
			`"tools":[{"name":"add","description":"Adds.","input_schema":{"type":"object"}}]}`,
	}, {
		modeltest.Completions, "Authorization", "Bearer " + key,
		`{"choices":[{"finish_reason":"stop","message":{"content":null,"reasoning_content":"hm","tool_calls":[` +
			`{"id":"a","function":{"name":"add","arguments":{"n":1}}},{"id":"b","function":{"name":"add","arguments":"7"}}]}}]}`,
		`{"model":"small","messages":[{"role":"system","content":"rules"},{"role":"user","content":"task"},` +
			`{"role":"assistant","content":null,"reasoning_content":"hm","tool_calls":[{"id":"a","type":"function","function":{"name":"add","arguments":"{\"n\":1}"}},` +
			`{"id":"b","type":"function","function":{"name":"add","arguments":"{}"}}]},` +
			`{"role":"tool","content":"1","tool_call_id":"a"},{"role":"tool","content":"error: no","tool_call_id":"b"}],` +
			`"tools":[{"type":"function","function":{"name":"add","description":"Adds.","parameters":{"type":"object"}}}]}`,
	}} {
		talk, server := begin(t, c.path, modeltest.Raw(200, c.reply), modeltest.Turn{Text: "one"})
		reply, err := talk.Next(t.Context())
		if err != nil || !slices.Equal(reply.Calls, []Call{{"a", "add", `{"n":1}`}, {"b", "add", "7"}}) {
			t.Fatalf("%s: %v, %v", c.path, reply.Calls, err)
		}
		talk.Answer([]Result{{"a", "1", false}, {"b", "no", true}})
		if reply, err = talk.Next(t.Context()); err != nil || reply.Text != "one" {
			t.Fatalf("%s: %q, %v", c.path, reply.Text, err)
		}
		got := server.Requests()[1]
		if got.Body != c.want || got.Header.Get(c.header) != c.value || (got.Header.Get("Anthropic-Version") != "") != (c.path == modeltest.Messages) {
			t.Errorf("%s: %v\n got %s\nwant %s", c.path, got.Header, got.Body, c.want)
		}
	}
}

func TestCutRepliesMakeNoCalls(t *testing.T) {
	for _, c := range [][3]string{
		{modeltest.Messages, "max_tokens", "token limit"},
		{modeltest.Messages, "refusal", "refused"},
		{modeltest.Messages, "model_context_window_exceeded", "context window"},
		{modeltest.Completions, "length", "token limit"},
		{modeltest.Completions, "content_filter", "refused"},
		{modeltest.Completions, "error", "broke off"},
		{modeltest.Completions, "aborted", "broke off"},
		{modeltest.Completions, "insufficient_system_resource", "broke off"},
	} {
		talk, _ := begin(t, c[0], modeltest.Turn{Text: "so far", Stop: c[1], Calls: []modeltest.Call{{Name: "add", Arguments: "{}"}}})
		if reply, err := talk.Next(t.Context()); err == nil || !strings.Contains(err.Error(), c[2]) || reply.Text != "so far" || reply.Calls != nil {
			t.Errorf("%s: %+v, %v", c[1], reply, err)
		}
	}
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		status       int
		body, advice string
		again        bool
	}{
		{408, "", "", true}, {409, "", "", true}, {429, `{"error":{"type":"rate_limit_error"}}`, "", true},
		{500, "<html>", "", true}, {503, `{"error":{"code":503}}`, "", true}, {529, "", "", true}, {400, "", "true", true},
		{500, "", "false", false}, {400, "", "", false}, {401, "", "true", false}, {402, "", "", false},
		{403, "", "", false}, {404, "", "", false}, {413, "", "", false}, {200, "<html>", "", false}, {200, "{}", "", false},
		{200, `{"error":{"code":502}}`, "", true}, {200, `{"error":{"code":402}}`, "", false},
		{429, `{"error":{"type":"insufficient_quota"}}`, "", false},
		{429, `{"error":{"code":"credit_balance_exhausted"}}`, "", false},
		{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, "", false},
	} {
		for _, path := range []string{modeltest.Messages, modeltest.Completions} {
			talk, server := begin(t, path, modeltest.Raw(c.status, c.body, "x-should-retry", c.advice, "retry-after-ms", "1"), modeltest.Turn{Text: "ok"})
			_, err := talk.Next(t.Context())
			if n := len(server.Requests()); (err == nil) != c.again || (n == 2) != c.again {
				t.Errorf("%s %+v: %d requests, %v", path, c, n, err)
			}
		}
	}
}

func TestRetriesEnd(t *testing.T) {
	for wait, want := range map[string]int{"0.001": attempts, "3600": 1} {
		talk, server := begin(t, "", slices.Repeat([]modeltest.Turn{modeltest.Raw(529, "", "retry-after", wait)}, 9)...)
		if _, err := talk.Next(t.Context()); err == nil || len(server.Requests()) != want {
			t.Errorf("retry-after %s: %d requests, %v", wait, len(server.Requests()), err)
		}
	}
	talk, _ := begin(t, "", modeltest.Turn{Handle: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	talk.OnRetry = func(string, time.Duration) { cancel() }
	if _, err := talk.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled in the wait after a dropped connection: %v", err)
	}
}

func TestWaits(t *testing.T) {
	now := time.Unix(1e9, 0).UTC()
	for value, want := range map[string]time.Duration{
		"2": 2 * time.Second, "-1": 0, "NaN": 0, "soon": 0, "1e300": 1e9 * time.Second, now.Add(time.Minute).Format(http.TimeFormat): time.Minute,
	} {
		if got := askedWait(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%s: got %v, want %v", value, got, want)
		}
	}
	if got := askedWait(http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"30"}}, now); got != 30*time.Millisecond {
		t.Errorf("milliseconds come first: got %v", got)
	}
	for attempt, most := range map[int]time.Duration{1: firstBackoff, 2: 2 * firstBackoff, 9: lastBackoff} {
		if got := backoff(attempt); got > most || got < most*3/4 {
			t.Errorf("attempt %d waits %v", attempt, got)
		}
	}
}

func TestKeyStaysPut(t *testing.T) {
	elsewhere := modeltest.Start(t, modeltest.Turn{Text: "got it"})
	for _, turn := range []modeltest.Turn{
		modeltest.Raw(307, "", "Location", elsewhere.URL+modeltest.Messages+"?"+key),
		modeltest.Raw(401, `{"error":{"message":"bad key `+key+`"}}`),
		modeltest.Raw(400, strings.Repeat("x", excerptLimit-12)+key),
		modeltest.Raw(200, key),
	} {
		talk, _ := begin(t, modeltest.Messages, turn)
		_, err := talk.Next(t.Context())
		if err == nil || len(elsewhere.Requests()) > 0 {
			t.Fatalf("the redirect was followed, or the reply accepted: %v", err)
		}
		if text := fault.From(err).Text(); strings.Contains(text, key[:10]) || strings.Contains(text, "in-query") || !strings.Contains(text, "[redacted]") {
			t.Error(text)
		}
	}
}

func TestHugeReplyIsRefused(t *testing.T) {
	talk, _ := begin(t, "", modeltest.Turn{Text: strings.Repeat("x", replyLimit)})
	if _, err := talk.Next(t.Context()); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Error(err)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"content":[{"type":"tool_use","id":"a","name":"n","input":[]}]}`)
	f.Add(`{"choices":[{"message":{"content":[{"type":"text","text":"a"}],"tool_calls":[{"function":{"arguments":"{"}}]}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, api := range []format{messages{}, completions{}} {
			if reply, err := api.reply([]byte(body)); err == nil && !json.Valid(reply.turn) {
				t.Errorf("%T cannot send back %q", api, reply.turn)
			}
		}
	})
}
