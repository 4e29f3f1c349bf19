package control

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/internal/proctree"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLayout(t *testing.T) folders.Layout {
	l := folders.Layout{User: t.TempDir()}
	l.Home = filepath.Join(l.User, strings.Repeat("long ", 30))
	must(t, os.MkdirAll(l.Run(), 0o700))
	return l
}

func TestServe(t *testing.T) {
	l := newLayout(t)
	listener, err := localsock.Listen(l.ControlSocket())
	must(t, err)
	served, left := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(served)
		Serve(listener, map[Operation]Handler{
			OpReload: func(context.Context, Request, func(Reply) error) error {
				return fault.New(fault.Unverified, "no").Hint("mend it")
			},
			OpWatch: func(ctx context.Context, _ Request, send func(Reply) error) error {
				defer close(left)
				err := send(Reply{})
				<-ctx.Done()
				return err
			},
		})
	}()
	// A client that says nothing holds up nobody.
	silent, err := localsock.Dial(t.Context(), l.ControlSocket())
	must(t, err)
	defer silent.Close()

	if _, err := Reload(t.Context(), l); fault.CodeOf(err) != fault.Unverified || fault.From(err).Fix() != "mend it" {
		t.Errorf("an error arrived as %v", err)
	}
	if _, err := Ask(t.Context(), l); err == nil || !strings.Contains(err.Error(), "does not know") {
		t.Errorf("an unknown operation: %v", err)
	}
	must(t, Watch(t.Context(), l, func(Status) bool { return false }))
	<-left
	listener.Close()
	<-served
	if _, err := Ask(t.Context(), l); fault.CodeOf(err) != fault.Absent {
		t.Errorf("with nobody there: %v", err)
	}
}

func TestStopEndsASupervisorThatDoesNotAnswer(t *testing.T) {
	for _, held := range []bool{true, false} {
		l := newLayout(t)
		deaf := exec.Command("sh", "-c", "trap '' TERM; exec sleep 600")
		must(t, deaf.Start())
		t.Cleanup(func() { _, _ = deaf.Process.Kill(), deaf.Wait() })
		claim, err := Take(t.Context(), l)
		must(t, err)
		claim.trace.Process, err = proctree.Identify(deaf.Process.Pid)
		must(t, err)
		claim.write()
		if !held {
			claim.lock.Release()
		}
		must(t, stop(t.Context(), l, 200*time.Millisecond))
		if alive := claim.trace.Process.Alive(); alive == held {
			t.Errorf("with the lock held: %v, the process lives: %v", held, alive)
		}
		claim.Release(nil)
	}
}

func TestANewerTraceIsRefused(t *testing.T) {
	l := newLayout(t)
	for format, refused := range map[string]bool{traceFormat: false, "rulith-supervisor/2": true} {
		data, err := json.Marshal(trace{Format: format})
		must(t, err)
		must(t, os.WriteFile(tracePath(l), data, 0o600))
		if _, err := readTrace(l); (err != nil) != refused {
			t.Errorf("%s: %v", format, err)
		}
	}
}
