package supervisor

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/testrole"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// patience is generous, because a loaded machine can take seconds to start Node.
const patience = 2 * time.Minute

type vars = map[string]string

// home is an install of the test roles, and the supervisor that runs it.
type home struct {
	Options
	t      *testing.T
	record *installed.Record
	pace   pace
	stop   func()
}

func newHome(t *testing.T) *home {
	t.Parallel()
	if _, err := exec.LookPath("node"); err != nil {
		t.Fatal("this test needs node (Debian's nodejs)")
	}
	user := t.TempDir()
	l := folders.Layout{User: user, Home: filepath.Join(user, ".rulith"), Data: filepath.Join(user, "data"), System: filepath.Join(user, "system")}
	h := &home{t: t, Options: Options{Layout: l, Env: []string{"PATH=" + os.Getenv("PATH")}}, pace: usualPace()}
	h.pace.proof, h.pace.backoff, h.pace.quiet = 50*time.Millisecond, 10*time.Millisecond, 20*time.Millisecond
	// Only a test that asks for it is helped by a timer.
	h.pace.overdue, h.pace.retry, h.pace.drain = time.Hour, time.Hour, time.Hour
	h.record = releasetest.Install(t, l, testrole.Files())
	h.configure("default", nil, nil)
	return h
}

func (h *home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// configure saves settings in which both roles get ready and write their reports.
func (h *home) configure(agent string, agentEnv, workerEnv vars, more ...string) {
	h.t.Helper()
	section := func(extra vars) string {
		env := vars{"TESTROLE_NO_SETUP": "1", "TESTROLE_REPORT": filepath.Join(h.Layout.User, agent+"-{role}.json")}
		for name, value := range extra {
			env[name] = value
		}
		text, err := json.Marshal(env)
		h.must(err)
		return `{"env":` + string(text) + `}`
	}
	h.save(agent, "{"+strings.Join(append(more, `"agent":`+section(agentEnv), `"worker":`+section(workerEnv)), ",")+"}")
}

func (h *home) save(agent, text string) {
	h.t.Helper()
	h.must(os.MkdirAll(h.Layout.AgentHome(agent), 0o700))
	h.must(atomicfile.Write(h.Layout.Settings(agent), []byte(text), 0o600))
}

func (h *home) start() control.Status {
	h.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	since, done := time.Now(), make(chan struct{})
	hurry := make(chan struct{})
	o := h.Options
	o.Hurry = hurry
	go func() {
		defer close(done)
		if err := run(ctx, o, h.pace); err != nil {
			h.t.Errorf("the supervisor failed: %v", err)
		}
	}()
	h.stop = func() { cancel(); <-done }
	h.t.Cleanup(func() {
		close(hurry)
		cancel()
		<-done
		if h.t.Failed() {
			h.t.Log("\n" + h.log())
		}
	})
	status, err := control.Settle(h.ctx(), h.Layout, since)
	h.must(err)
	return status
}

func (h *home) ctx() context.Context {
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	h.t.Cleanup(cancel)
	return ctx
}

func (h *home) await(holds func(control.Status) bool) (last control.Status) {
	h.t.Helper()
	if err := control.Watch(h.ctx(), h.Layout, func(s control.Status) bool { last = s; return !holds(s) }); err != nil {
		h.t.Fatalf("%v; the last status was %+v", err, last)
	}
	return last
}

// awaitRole waits for the default Agent's role to be in a state, with another pid than old.
func (h *home) awaitRole(kind string, state control.State, old int) control.Role {
	h.t.Helper()
	return h.await(func(s control.Status) bool {
		r := s.Role("default", kind)
		return r.State == state && r.PID != old
	}).Role("default", kind)
}

// reload returns the status once whatever a reload began has happened.
func (h *home) reload() control.Status {
	h.t.Helper()
	_, err := control.Reload(h.ctx(), h.Layout)
	h.must(err)
	return h.await(control.Status.Settled)
}

func (h *home) report(agent, kind string) (report testrole.Report) {
	h.t.Helper()
	text, err := os.ReadFile(filepath.Join(h.Layout.User, agent+"-"+kind+".json"))
	h.must(err)
	h.must(json.Unmarshal(text, &report))
	return report
}

func (h *home) log() string {
	text, _ := os.ReadFile(filepath.Join(h.Layout.Logs(), LogName))
	return string(text)
}

// tamper changes a file of the release, and returns the way back.
func (h *home) tamper() (mend func()) {
	path := filepath.Join(h.record.Dir(h.Layout), testrole.Worker)
	write := func(text string) {
		h.must(os.Chmod(path, 0o644))
		h.must(os.WriteFile(path, []byte(text), 0))
		h.must(os.Chmod(path, 0o444))
	}
	good := testrole.Files()[testrole.Worker]
	write(good[:len(good)-1] + " ")
	return func() { write(good) }
}

func (h *home) expect(r control.Role, state control.State, words string) {
	h.t.Helper()
	if r.State != state || !strings.Contains(r.Reason, words) {
		h.t.Fatalf("the role is %+v, want %s and %q", r, state, words)
	}
}

func (h *home) contains(text string, parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			h.t.Errorf("no %q in %q", part, text)
		}
	}
}
