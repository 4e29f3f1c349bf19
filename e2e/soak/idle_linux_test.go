package soak

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/supervisor/control"
)

// Go's runtime wakes once a minute, so each process has to show one stretch without a
// single context switch. Whatever polls more often than that stretch never can.
func TestIdleProcessesDoNotWake(t *testing.T) {
	stretch := 11 * time.Second
	if *length > time.Minute {
		stretch = 35 * time.Second
	}
	type watched struct {
		name     string
		switches int
		since    time.Time
	}
	restless := map[int]*watched{}
	for _, page := range []string{"never opened", "open", "closed again"} {
		h := newHome(t)
		h.mustRun("agent", "add", "unset") // its Agent waits for settings
		h.mustRun("config", "set", "agent.env.RULITH_MODEL_URL", startModel(t))
		h.mustRun("config", "set", "agent.env.RULITH_MODEL", "mock")
		h.mustRun("project", "open", t.TempDir())
		h.must(h.start())
		h.mustRun("tool", "call", "run_command", `{"command": "true"}`)
		var status control.Status
		h.must(control.Watch(t.Context(), h.layout, func(s control.Status) bool {
			status = s
			return !s.Settled() || s.Role("unset", control.AgentRole).PID != 0
		}))
		h.mustRun("task", "echo", "hello")
		if page != "never opened" {
			leave, err := h.openPage()
			h.must(err)
			t.Cleanup(leave)
			if page == "closed again" {
				leave()
			}
		}
		restless[status.Supervisor.PID] = &watched{name: "the supervisor with its page " + page}
		for pid, kind := range kinds(status) {
			if kind != supervisorKind {
				restless[pid] = &watched{name: kind}
			}
		}
	}
	if want := 3 * 7; len(restless) != want {
		t.Fatalf("%d processes are watched, want %d", len(restless), want)
	}

	err := eventually(patience, func() (err error) {
		for pid, w := range restless {
			switch now := switches(pid); {
			case now == 0:
				t.Fatalf("%s, pid %d, has ended", w.name, pid)
			case now != w.switches:
				w.switches, w.since = now, time.Now()
			case time.Since(w.since) >= stretch:
				delete(restless, pid)
				continue
			}
			err = errors.Join(err, fmt.Errorf("%s never slept for %s, and has had %d context switches", w.name, stretch, w.switches))
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
