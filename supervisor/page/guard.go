package page

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/loopback"
)

const (
	// sessionHeader is one that no form and no other origin's script can send.
	sessionHeader = "X-Rulith-Session"
	// ticketLife leaves a slow browser time to start.
	ticketLife = time.Minute
	// The oldest ticket or session makes way for a new one.
	maxPasses = 64
)

// guard decides who may read and who may change.
type guard struct {
	key string

	mu       sync.Mutex
	tickets  []ticket
	sessions []session
}

type ticket struct {
	text    string
	expires time.Time
}

// session is one tab's. Change stays in the tab's own storage. View stands in
// its address so that a reload works, and like the key it only reads.
type session struct {
	Change string `json:"change"`
	View   string `json:"view"`
}

// pass is what the guard found out about a request.
type pass struct {
	reads, changes bool
	begun          *session // if the request's ticket has just begun one
}

type passKey struct{}

func passOf(r *http.Request) pass {
	p, _ := r.Context().Value(passKey{}).(pass)
	return p
}

func newGuard() *guard { return &guard{key: rand.Text()} }

func (g *guard) issueTicket(now time.Time) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := ticket{rand.Text(), now.Add(ticketLife)}
	g.tickets = append(g.tickets[max(0, len(g.tickets)-maxPasses+1):], t)
	return t.text
}

// before lets no request reach next that may not, and tells a refused one nothing.
func (g *guard) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setSafeHeaders(w.Header())
		p, status := g.judge(r, time.Now())
		if status != http.StatusOK {
			// Closing also spares the server from reading a body that may never end.
			w.Header().Set("Connection", "close")
			_ = http.NewResponseController(w).SetReadDeadline(time.Now())
			w.WriteHeader(status)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), passKey{}, p)))
	})
}

func (g *guard) judge(r *http.Request, now time.Time) (pass, int) {
	if !namesThisComputer(r.Host) || isCrossOrigin(r) {
		return pass{}, http.StatusForbidden
	}
	p := g.identify(r, now)
	onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case !p.reads:
		return pass{}, http.StatusUnauthorized
	case !onlyReads && (!p.changes || r.Header.Get("Origin") == ""):
		return pass{}, http.StatusForbidden
	}
	return p, http.StatusOK
}

func (g *guard) identify(r *http.Request, now time.Time) (p pass) {
	query := r.URL.Query()
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	p.reads = same(query.Get("k"), g.key) || same(bearer, g.key)

	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		p.changes = p.changes || same(r.Header.Get(sessionHeader), s.Change)
		p.reads = p.reads || p.changes || same(query.Get("v"), s.View) || same(bearer, s.View)
	}
	g.tickets = slices.DeleteFunc(g.tickets, func(t ticket) bool { return now.After(t.expires) })
	i := slices.IndexFunc(g.tickets, func(t ticket) bool { return same(query.Get("t"), t.text) })
	if i >= 0 && r.Method == http.MethodGet && r.URL.Path == "/" {
		g.tickets = slices.Delete(g.tickets, i, i+1)
		p.reads, p.begun = true, &session{Change: rand.Text(), View: rand.Text()}
		g.sessions = append(g.sessions[max(0, len(g.sessions)-maxPasses+1):], *p.begun)
	}
	return p
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// namesThisComputer stops DNS rebinding, in which another site's name leads here.
func namesThisComputer(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return loopback.IsHost(strings.Trim(host, "[]"))
}

func isCrossOrigin(r *http.Request) bool {
	if origins := r.Header.Values("Origin"); len(origins) > 0 {
		return len(origins) > 1 || origins[0] != "http://"+r.Host
	}
	// Images, scripts and frames send no Origin. Following a link in a tab of its own is harmless.
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}

func setSafeHeaders(h http.Header) {
	h.Set("Content-Security-Policy", basePolicy)
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Frame-Options", "DENY")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
}
