package page

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/runtime/worker/audit"
	"github.com/rulith-dev/rulith/supervisor/control"
)

const (
	recentCalls = 25
	recentLines = 200
	// beat is the least time between two states, however fast a role logs.
	beat = 200 * time.Millisecond
)

// state is all that the page shows, the diagnosis aside. It holds no setting's value.
type state struct {
	// Run lets a tab tell this supervisor from whatever listens on its port later.
	Run       string                `json:"run"`
	CanChange bool                  `json:"canChange"`
	Status    control.Status        `json:"status"`
	Projects  []project.Project     `json:"projects"`
	Variables map[string][]variable `json:"variables"` // by Agent
	Calls     []audit.Call          `json:"calls"`
	Logs      []logfile.Entry       `json:"logs"`
	Trouble   *fault.Error          `json:"trouble,omitempty"` // why a part is missing
}

// variable is a setting that the page can write and never reads.
type variable struct {
	Key    string `json:"key"`
	Label  string `json:"label"`
	Secret bool   `json:"secret"`
	Set    bool   `json:"set"`
}

func variables() []variable {
	return []variable{
		{Key: "agent.env.RULITH_MODEL_URL", Label: "Model address"},
		{Key: "agent.env.RULITH_MODEL", Label: "Model"},
		{Key: "agent.env.RULITH_MODEL_KEY", Label: "Model key", Secret: true},
		{Key: "agent.env.RULITH_TOKEN", Label: "Rulith Cloud token", Secret: true},
		{Key: "worker.env.RULITH_CONNECTION", Label: "Rulith Cloud connection"},
		{Key: "worker.env.RULITH_CONNECTION_KEY", Label: "Rulith Cloud connection key", Secret: true},
	}
}

func (s *Server) snapshot(status control.Status) state {
	st := state{Run: fmt.Sprintf("%x", sha256.Sum256([]byte("run "+s.guard.key))), Status: status, Variables: map[string][]variable{}}
	var callsErr, logsErr, projectsErr error
	st.Calls, callsErr = audit.Recent(s.Layout, recentCalls)
	st.Logs, logsErr = logfile.Tail(s.Layout.Logs(), s.LogName, recentLines, nil)
	for _, agent := range status.Agents {
		projects, err := project.List(s.Layout, agent.Name)
		st.Projects, projectsErr = append(st.Projects, projects...), cmp.Or(projectsErr, err)
		// The status already says why settings cannot be read.
		own, _ := settings.Load(s.Layout.Settings(agent.Name))
		for _, v := range variables() {
			role, name, _ := strings.Cut(v.Key, ".env.")
			v.Set = own.Role(role).Env[name] != ""
			st.Variables[agent.Name] = append(st.Variables[agent.Name], v)
		}
	}
	if err := errors.Join(projectsErr, callsErr, logsErr); err != nil {
		st.Trouble = fault.From(err)
	}
	return st
}

// serveEvents sends the state as a line of JSON, now and after every change.
func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	// The ledger and the logs are written by other processes.
	var written <-chan fsnotify.Event
	var missed <-chan error
	if files, err := fsnotify.NewWatcher(); err == nil {
		defer files.Close()
		_, _ = files.Add(s.Layout.Home), files.Add(s.Layout.Logs())
		written, missed = files.Events, files.Errors
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	out := http.NewResponseController(w)
	for r.Context().Err() == nil {
		status, changed := s.Status()
		st := s.snapshot(status)
		st.CanChange = passOf(r).changes
		_ = out.SetWriteDeadline(time.Now().Add(patience))
		if json.NewEncoder(w).Encode(st) != nil || out.Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-written:
		case <-missed:
		case <-r.Context().Done():
		}
		gather(r.Context(), written)
	}
}

// gather lets a burst of changes become one.
func gather(ctx context.Context, written <-chan fsnotify.Event) {
	for over := time.After(beat); ; {
		select {
		case <-written:
		case <-over:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) serveStatus(w http.ResponseWriter, _ *http.Request) {
	status, _ := s.Status()
	sendJSON(w, http.StatusOK, status)
}

func (s *Server) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	status, _ := s.Status()
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	fmt.Fprint(w, status.Metrics())
}
