package page

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
)

const lobbySize = 128

// lobby holds the connections that have not passed the guard. When it is full
// the one that has waited longest is closed, so slow clients can use up neither
// the page nor the supervisor's descriptors.
type lobby struct {
	mu      sync.Mutex
	waiting []net.Conn
}

type connKey struct{}

func (l *lobby) enter(ctx context.Context, conn net.Conn) context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == lobbySize {
		_ = l.waiting[0].Close()
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
	l.waiting = append(l.waiting, conn)
	return context.WithValue(ctx, connKey{}, conn)
}

func (l *lobby) leave(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(c net.Conn) bool { return c == conn })
}

func (l *lobby) noteState(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		l.leave(conn)
	}
}

func (l *lobby) leaveThen(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _ := r.Context().Value(connKey{}).(net.Conn)
		l.leave(conn)
		next.ServeHTTP(w, r)
	})
}
