// Package page serves the local page, on the loopback address and nowhere else.
//
// Anything on this computer can reach that address, a model's commands too, so
// a guard stands before all routing. The run's key only reads. A change needs a
// session, which only a ticket from the control channel begins. No cookie is
// used, because a browser would send it to every other port on the address.
//
// While no tab is open the server has no timer and watches nothing.
package page

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Options is what the page needs of its supervisor.
type Options struct {
	Layout  folders.Layout
	LogName string
	// Status returns the status, and a channel that closes when that is out of date.
	Status func() (control.Status, <-chan struct{})
}

// Server is the page of one run of the supervisor.
type Server struct {
	Options
	guard  *guard
	origin string
	http   *http.Server
	stop   context.CancelFunc
	// diagnosing lets one diagnosis at a time read the whole release.
	diagnosing sync.Mutex
}

// patience is how long a client may take to send a request or to take a reply.
const patience = 10 * time.Second

// Start listens on a free port.
func Start(o Options) (*Server, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{Options: o, guard: newGuard(), origin: "http://" + listener.Addr().String(), stop: stop}
	mux := http.NewServeMux()
	for pattern, handler := range s.routes() {
		mux.Handle(pattern, handler)
	}
	waiting := &lobby{}
	s.http = &http.Server{
		Handler:           s.guard.before(waiting.leaveThen(mux)),
		ReadHeaderTimeout: patience,
		IdleTimeout:       patience,
		MaxHeaderBytes:    16 << 10,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       waiting.enter,
		ConnState:         waiting.noteState,
		// OPTIONS * must meet the guard too.
		DisableGeneralOptionsHandler: true,
		// Its messages can quote a request, and so the key.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close ends every connection, so that open tabs learn that the supervisor has gone.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close()
}

// Key is this run's key, for whoever must keep it out of a log.
func (s *Server) Key() string { return s.guard.key }

// Address opens the page for reading.
func (s *Server) Address() string { return s.origin + "/?k=" + s.guard.key }

// Invitation opens the page for changes: once, and soon. It holds no key.
func (s *Server) Invitation() string { return s.origin + "/?t=" + s.guard.issueTicket(time.Now()) }

func (s *Server) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /{$}":           http.HandlerFunc(serveDocument),
		"GET /status":        http.HandlerFunc(s.serveStatus),
		"GET /metrics":       http.HandlerFunc(s.serveMetrics),
		"GET /api/events":    http.HandlerFunc(s.serveEvents),
		"GET /api/diagnosis": answer(s.diagnose(false)),
		"GET /api/question":  answer(s.question),

		"POST /api/fix":            answer(s.diagnose(true)),
		"POST /api/project/open":   answer(s.openProject),
		"POST /api/project/revoke": answer(s.revokeProject),
		"POST /api/agent/add":      answer(s.addAgent),
		"POST /api/agent/remove":   answer(s.removeAgent),
		"POST /api/agent/settings": answer(s.setVariables),
		"POST /api/agent/sign-out": answer(s.signOut),
		"POST /api/isolation/off":  answer(s.isolationOff),
		"POST /api/isolation/on":   answer(s.isolationOn),
	}
}
