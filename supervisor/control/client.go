package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
)

// startGrace is how long a client waits for a supervisor that holds the lock
// and is still making its start checks.
const startGrace = 3 * time.Second

// Ask returns the running supervisor's status, or exit 3 if none runs.
func Ask(ctx context.Context, l folders.Layout) (Status, error) {
	return call(ctx, l, OpStatus)
}

// Reload has the supervisor read the settings and the install record again,
// restart the roles that those changed, and try blocked ones anew. Such roles
// are starting in the status that it returns; Settle waits for them.
func Reload(ctx context.Context, l folders.Layout) (Status, error) {
	return call(ctx, l, OpReload)
}

// Watch calls more with the status, now and after every change, until more
// returns false. It fails with exit 3 if the supervisor goes first.
func Watch(ctx context.Context, l folders.Layout, more func(Status) bool) error {
	return exchange(ctx, l, Request{Operation: OpWatch}, func(reply Reply) bool { return more(reply.Status) })
}

// Settle waits until a supervisor answers and its status is Settled. If one
// refuses to start at or after since, Settle fails at once with its error.
func Settle(ctx context.Context, l folders.Layout, since time.Time) (Status, error) {
	for {
		var status Status
		err := Watch(ctx, l, func(s Status) bool {
			status = s
			return !s.Settled()
		})
		if fault.CodeOf(err) != fault.Absent && ctx.Err() == nil || err == nil {
			return status, err
		}
		if last, _ := readTrace(l); last.Failure != nil && !last.EndedAt.Before(since) {
			status, _ = fromDisk(l)
			return status, last.Failure
		}
		if !pause(ctx) {
			what := "the supervisor did not start"
			if status.Supervisor.PID != 0 {
				what = "the roles are still starting"
			}
			return status, fault.New(fault.Failed, "%s: %w", what, ctx.Err()).Hint("run `rulith status` and `rulith logs`")
		}
	}
}

func call(ctx context.Context, l folders.Layout, op Operation) (Status, error) {
	var status Status
	err := exchange(ctx, l, Request{Operation: op}, func(reply Reply) bool {
		status = reply.Status
		return false
	})
	return status, err
}

func exchange(ctx context.Context, l folders.Layout, request Request, more func(Reply) bool) error {
	conn, err := dial(ctx, l)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	err = converse(conn, request, more)
	if _, answered := errors.AsType[*fault.Error](err); answered || err == nil {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return hung()
	default:
		return notRunning()
	}
}

func converse(conn net.Conn, request Request, more func(Reply) bool) error {
	request.Protocol = protocol
	_ = conn.SetDeadline(time.Now().Add(patience))
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return err
	}
	line := lines(conn, maxReplyBytes)
	for line.Scan() {
		var reply Reply
		if err := json.Unmarshal(line.Bytes(), &reply); err != nil {
			return fault.New(fault.Failed, "the supervisor's answer cannot be read: %w", err).Hint("run `rulith service restart`")
		}
		if err := checkProtocol(reply.Protocol); err != nil {
			return err
		}
		if reply.Error != nil {
			return reply.Error
		}
		if !more(reply) {
			return nil
		}
		_ = conn.SetDeadline(time.Time{})
	}
	return cmp.Or(line.Err(), io.EOF)
}

func dial(ctx context.Context, l folders.Layout) (net.Conn, error) {
	for deadline := time.Now().Add(startGrace); ; {
		conn, err := localsock.Dial(ctx, l.ControlSocket())
		switch {
		case err == nil:
			return conn, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, hung()
		case !errors.Is(err, localsock.ErrNobody):
			return nil, fault.New(fault.Failed, "cannot reach the supervisor: %w", err)
		case !Held(l):
			return nil, notRunning()
		case time.Now().After(deadline) || !pause(ctx):
			return nil, fault.New(fault.Absent, "the supervisor has started and does not answer yet").
				Hint("try again in a moment; if this stays, run `rulith service restart`")
		}
	}
}

func hung() *fault.Error {
	return fault.New(fault.Failed, "the supervisor does not answer").Hint("run `rulith service restart`")
}

func notRunning() *fault.Error {
	return fault.New(fault.Absent, "the supervisor is not running").Hint("run `rulith service start`")
}

// pause waits a moment between two looks at another process, and says whether ctx lasts.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(15 * time.Millisecond):
		return true
	}
}
