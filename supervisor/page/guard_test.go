package page

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func start(t *testing.T) *Server {
	t.Helper()
	home := t.TempDir()
	s, err := Start(Options{
		Layout:  folders.Layout{User: home, Home: filepath.Join(home, ".rulith"), Data: filepath.Join(home, "data")},
		LogName: "log",
		Status: func() (control.Status, <-chan struct{}) {
			return control.Status{Release: control.Release{Path: "/r", Version: "1\"\n"}, Supervisor: control.Supervisor{PID: 7}}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// send takes headers as a name and a value.
func send(t *testing.T, method, address, body string, headers ...string) (int, string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.Header.Get("Set-Cookie") != "" || response.StatusCode != http.StatusRequestHeaderFieldsTooLarge && response.Header.Get("Referrer-Policy") != "no-referrer" {
		t.Errorf("%s: headers %v", address, response.Header)
	}
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func refused(t *testing.T, want int, method, address string, headers ...string) {
	t.Helper()
	if code, body := send(t, method, address, "", headers...); code != want || body != "" {
		t.Errorf("%s %s %q: %d %.40q, want %d and no body", method, address, headers, code, body, want)
	}
}

func begin(t *testing.T, s *Server) session {
	t.Helper()
	_, document := send(t, "GET", s.Invitation(), "")
	found := regexp.MustCompile(`id="session" content="(\w+) (\w+)"`).FindStringSubmatch(document)
	if found == nil || strings.Contains(document, s.Key()) {
		t.Fatalf("the document has no session, or holds the key")
	}
	return session{found[1], found[2]}
}

func TestEveryRouteIsBehindTheGuard(t *testing.T) {
	s := start(t)
	tab := begin(t, s)
	patterns := []string{"GET /favicon.ico", "GET /web/main.js", "GET //x/../status", "DELETE /nothing", "OPTIONS /status"}
	for pattern := range s.routes() {
		patterns = append(patterns, strings.TrimSuffix(pattern, "{$}"))
	}
	for _, pattern := range patterns {
		method, path, _ := strings.Cut(pattern, " ")
		plain, keyed := s.origin+path, s.origin+path+"?k="+s.Key()
		refused(t, 401, method, plain)
		refused(t, 401, method, plain+"?k=&v=&t=", sessionHeader, "")
		refused(t, 401, method, plain+"?k="+s.Key()[1:], "Cookie", "k="+s.Key())
		for _, header := range [][2]string{
			{"Host", "example.test"}, {"Host", "127.0.0.1.example.test"}, {"Host", "0.0.0.0"},
			{"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}, {"Origin", "https://example.test"}, {"Sec-Fetch-Site", "same-site"},
		} {
			refused(t, 403, method, keyed, sessionHeader, tab.Change, header[0], header[1])
		}
		if method != "GET" {
			refused(t, 403, method, keyed, "Origin", s.origin)
			refused(t, 403, method, keyed, "Origin", s.origin, sessionHeader, s.Key())
			refused(t, 403, method, plain+"?v="+tab.View, "Origin", s.origin, sessionHeader, tab.View)
			refused(t, 403, method, plain, sessionHeader, tab.Change)
		}
		if method == "POST" {
			if code, body := send(t, method, plain, "not JSON", "Origin", s.origin, sessionHeader, tab.Change); code != 400 {
				t.Errorf("%s with a session: %d %s", pattern, code, body)
			}
		}
	}
}

func TestTheKeyReads(t *testing.T) {
	s := start(t)
	if code, body := send(t, "GET", s.Address(), ""); code != 200 || strings.Contains(body, s.Key()) || !strings.Contains(body, `id="session" content=""`) {
		t.Errorf("/: %d", code)
	}
	if _, body := send(t, "GET", s.origin+"/status?v="+begin(t, s).View, "", "Host", "localhost"); !strings.Contains(body, `"pid":7`) {
		t.Errorf("/status: %s", body)
	}
	_, body := send(t, "GET", s.origin+"/metrics", "", "Authorization", "Bearer "+s.Key())
	if !strings.Contains(body, "\nrulith_up 1\n") || !strings.Contains(body, `{version="1\"\n",signer=""} 1`) {
		t.Errorf("/metrics: %s", body)
	}
	if start(t).Key() == s.Key() {
		t.Error("two runs have one key")
	}
}

func TestATicketWorksOnceAndSoon(t *testing.T) {
	s := start(t)
	invitation := s.Invitation()
	refused(t, 401, "GET", strings.Replace(invitation, "/?", "/status?", 1))
	if code, _ := send(t, "GET", invitation, ""); code != 200 {
		t.Errorf("first use: %d", code)
	}
	refused(t, 401, "GET", invitation)
	refused(t, 401, "GET", s.origin+"/?t="+s.guard.issueTicket(time.Now().Add(-ticketLife-time.Second)))
}

func TestSlowAndOversizedRequestsStarveNobody(t *testing.T) {
	s := start(t)
	address, _ := url.Parse(s.origin)
	dial := func(text string) net.Conn {
		conn, err := net.Dial("tcp", address.Host)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		fmt.Fprint(conn, text)
		return conn
	}
	stream := bufio.NewReader(dial("GET /api/events?k=" + s.Key() + " HTTP/1.1\r\nHost: localhost\r\n\r\n"))
	if line, _ := stream.ReadString('\n'); !strings.Contains(line, "200") {
		t.Fatalf("events: %q", line)
	}
	first := dial("GET / HTTP/1.1\r\n")
	for range lobbySize {
		dial("GET / HTTP/1.1\r\n")
	}
	if code, _ := send(t, "GET", s.Address(), ""); code != 200 {
		t.Errorf("behind slow clients: %d", code)
	}
	// The server's own patience would take longer than this.
	_ = first.SetReadDeadline(time.Now().Add(patience / 2))
	if _, err := io.ReadAll(first); err != nil && strings.Contains(err.Error(), "timeout") {
		t.Error("the oldest slow client was kept")
	}

	endless := dial("POST /api/fix HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n")
	_ = endless.SetReadDeadline(time.Now().Add(time.Minute))
	if answer, err := io.ReadAll(endless); err != nil || !strings.HasPrefix(string(answer), "HTTP/1.1 401") {
		t.Errorf("a body that never comes: %q, %v", answer, err)
	}
	if code, _ := send(t, "GET", s.Address(), "", "X-Filler", strings.Repeat("a", 32<<10)); code != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("large headers: %d", code)
	}
	large := `{"agent":"` + strings.Repeat("a", maxBodyBytes) + `"}`
	if code, _ := send(t, "POST", s.origin+"/api/agent/add", large, "Origin", s.origin, sessionHeader, begin(t, s).Change); code != 400 {
		t.Errorf("large body: %d", code)
	}
}
