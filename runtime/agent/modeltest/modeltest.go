// Package modeltest is a scripted model on the loopback address, for tests. It speaks the
// API that a request's path names, and keeps each request for the test to judge.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The paths of the two APIs.
const (
	Completions = "/v1/chat/completions"
	Messages    = "/v1/messages"
)

// Turn is the answer to one request: the model's words and calls, or else Handle's.
type Turn struct {
	Text   string
	Calls  []Call
	Stop   string // by default, the API's word for calls or for an ordinary end
	Handle http.HandlerFunc
}

// Call is a tool call. For Messages, Arguments that are not JSON are sent as a string.
type Call struct{ Name, Arguments string }

// Request is what the server was sent.
type Request struct {
	Header http.Header
	Body   string
}

// Server answers with its script, turn by turn, and then with 400.
type Server struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// Start serves until the test ends.
func Start(t testing.TB, script ...Turn) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		n := len(s.requests)
		s.requests = append(s.requests, Request{r.Header, string(body)})
		s.mu.Unlock()
		switch {
		case n >= len(script):
			http.Error(w, "the script has ended", http.StatusBadRequest)
		case script[n].Handle != nil:
			script[n].Handle(w, r)
		case r.URL.Path == Messages:
			_, _ = io.WriteString(w, script[n].message(n))
		case r.URL.Path == Completions:
			_, _ = io.WriteString(w, script[n].completion(n))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	s.URL = server.URL
	return s
}

// Requests lists those so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Raw is a turn of exactly this status and body. Headers are names and values in turn.
func Raw(status int, body string, headers ...string) Turn {
	return Turn{Handle: func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}}
}

func (t Turn) completion(n int) string {
	stop, calls := "stop", []string{}
	for i, c := range t.Calls {
		stop = "tool_calls"
		calls = append(calls, fmt.Sprintf(`{"id":"call_%d_%d","type":"function","function":{"name":%s,"arguments":%s}}`, n, i, quote(c.Name), quote(c.Arguments)))
	}
	return fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":{"role":"assistant","content":%s,"tool_calls":[%s]}}]}`,
		cmp.Or(t.Stop, stop), quote(t.Text), strings.Join(calls, ","))
}

func (t Turn) message(n int) string {
	stop, blocks := "end_turn", []string{`{"type":"text","text":` + quote(t.Text) + `}`}
	for i, c := range t.Calls {
		if stop = "tool_use"; !json.Valid([]byte(c.Arguments)) {
			c.Arguments = quote(c.Arguments)
		}
		blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":"call_%d_%d","name":%s,"input":%s}`, n, i, quote(c.Name), c.Arguments))
	}
	return fmt.Sprintf(`{"type":"message","role":"assistant","stop_reason":%q,"content":[%s]}`, cmp.Or(t.Stop, stop), strings.Join(blocks, ","))
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}
