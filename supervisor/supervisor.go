package supervisor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/resident"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/page"
)

type supervisor struct {
	Options
	pace    pace
	ctx     context.Context // ends when the roles are to drain
	stop    context.CancelFunc
	secrets *redact.Secrets
	log     *logfile.Log
	started time.Time
	watcher *watcher
	rounds  rounds
	page    *page.Server
	noPage  error // why page is nil
	// tidy returns the memory of a verification to the system once things are quiet.
	tidy *time.Timer

	// reloading keeps an older reading of the disk from replacing a newer one.
	reloading sync.Mutex
	// keepers counts the goroutines that may own a process.
	keepers sync.WaitGroup

	// mu guards what follows, and every agent and role. Nothing slow happens under it.
	mu      sync.Mutex
	record  *installed.Record
	release control.Release
	sandbox *control.Trouble
	limit   *control.WorkerLimit
	trouble control.Trouble
	agents  map[string]*agent
	retired retirement
	changed chan struct{} // closed and replaced at each change of the status
}

// agent is one Agent, from when its settings appear until its roles have drained.
type agent struct {
	// settings are the last that could be read; nil if none ever could.
	settings *settings.Settings
	trouble  control.Trouble
	removed  bool
	roles    map[string]*role
	// signedOut lasts until the settings change, and everSignedOut as long as the supervisor.
	signedOut, everSignedOut bool
	// restartPending is for status; waiting is set while a goroutine waits for the commands that it is due to.
	restartPending, waiting bool
}

func newSupervisor(ctx context.Context, o Options, p pace) *supervisor {
	s := &supervisor{
		Options: o, pace: p, secrets: &redact.Secrets{},
		agents: map[string]*agent{}, retired: retirement{}, changed: make(chan struct{}),
		tidy: time.AfterFunc(time.Second, resident.Shrink),
	}
	s.ctx, s.stop = context.WithCancel(ctx)
	s.secrets.Add(secretsIn(o.Env)...)
	return s
}

func (s *supervisor) say(format string, args ...any) {
	s.log.Line(ownSource, fmt.Sprintf(format, args...))
}

// explain is err as status may show it.
func (s *supervisor) explain(err error) control.Trouble {
	if err == nil {
		return control.Trouble{}
	}
	t := control.Explain(err)
	return control.Trouble{Reason: s.secrets.Clear(t.Reason), Fix: s.secrets.Clear(t.Fix)}
}

// update makes a change under the lock, and tells those who watch.
func (s *supervisor) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// drain returns once no role has a process. s.ctx has ended.
func (s *supervisor) drain() {
	s.watcher.close()
	// Nothing is assigned after this update, so the count below can only fall.
	s.update(func() {
		for _, a := range s.agents {
			for _, r := range a.roles {
				r.enter(control.Stopped, control.Trouble{Reason: "the supervisor is stopping"})
			}
		}
	})
	s.keepers.Wait()
	s.tidy.Stop()
}

// status returns a copy of the status, and a channel that closes when that is out of date.
func (s *supervisor) status() (control.Status, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := control.Status{
		Release: s.release, Sandbox: s.sandbox, NodeWorker: s.limit, Agents: []control.Agent{},
		Supervisor: control.Supervisor{PID: os.Getpid(), StartedAt: s.started, Stopping: s.ctx.Err() != nil, Trouble: s.trouble},
	}
	refused := s.sandbox != nil || s.limit != nil && s.limit.Commands == control.Refused
	for _, name := range slices.Sorted(maps.Keys(s.agents)) {
		a := s.agents[name]
		shown := control.Agent{Name: name, Isolation: control.IsolationOn, Trouble: a.trouble, Roles: map[string]control.Role{}}
		if a.settings != nil {
			shown.Isolation = control.IsolationOf(*a.settings)
		}
		shown.CommandsRefused = refused && shown.Isolation == control.IsolationOn
		shown.RestartPending = a.restartPending
		for name, r := range a.roles {
			shown.Roles[name] = r.status
		}
		at := len(status.Agents)
		if name == folders.DefaultAgent {
			at = 0
		}
		status.Agents = slices.Insert(status.Agents, at, shown)
	}
	return status, s.changed
}
