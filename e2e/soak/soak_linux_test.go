package soak

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// The first few Agents are steady: they take most calls, and only an upgrade restarts their roles.
const agentCount, steadyCount = 20, 2

// A new process has leaked nothing yet, so each stage spares some from restarts, and those are judged.
type stage int

const (
	sameRoles      stage = iota // the steady roles and the supervisor live throughout
	sameSupervisor              // upgrades restart every role
	nothingSpared               // the supervisor and the commands that change things are killed too
)

type soak struct {
	*home
	agents []string
	model  string // the mock's address
	stage  stage
	rounds uint64

	// An upgrade goes back if a role restarts while it watches. One that must succeed holds calm, and what restarts roles shares it.
	calm sync.RWMutex
	// upgradeEdges counts the starts and ends of upgrades, so it is odd during one.
	upgradeEdges atomic.Int64

	// Each of these belongs to one actor.
	stored            map[string]map[string]string // what each Agent's settings must hold
	current, previous string                       // the releases that must be installed
	visitors          int

	mu    sync.Mutex
	tally map[string]int
}

func TestSoak(t *testing.T) {
	s := newSoak(t)
	t.Logf("seed %d, %s", *seed, *length)
	steady := s.agents[0]

	s.must(s.start())
	status := s.settle()
	fresh := map[string]goroutines{}
	for _, role := range control.RoleNames() {
		fresh[role] = s.dumpRole(status, steady, role)
	}
	fresh[supervisorKind] = s.dumpSupervisor(s.settle())

	s.must(s.start())
	first := s.settle()
	baseline := s.warmUp()
	t.Logf("baseline: %s", baseline)

	status = s.play(sameRoles, *length*2/5, baseline)
	for _, role := range control.RoleNames() {
		for _, agent := range s.agents[:steadyCount] {
			if before, now := first.Role(agent, role), status.Role(agent, role); before.PID != now.PID {
				t.Fatalf("nothing was done to %s/%s, yet it was %+v and is %+v", agent, role, before, now)
			}
		}
		s.compareGoroutines(role, fresh[role], s.dumpRole(status, steady, role))
	}

	s.settle()
	status = s.play(sameSupervisor, *length*2/5, baseline)
	if status.Supervisor.PID != first.Supervisor.PID {
		t.Fatalf("the supervisor was %+v and is %+v", first.Supervisor, status.Supervisor)
	}
	s.compareGoroutines(supervisorKind, fresh[supervisorKind], s.dumpSupervisor(status))

	s.must(s.start())
	s.play(nothingSpared, *length/5, baseline)

	s.mustRun("uninstall", "--purge", "--yes")
	s.must(eventually(patience, func() error {
		files, err := os.ReadDir(s.layout.User)
		if left := descendants(); len(left)+len(files) > 0 {
			return fmt.Errorf("uninstall left %+v and %v", left, files)
		}
		return err
	}))
}

func newSoak(t *testing.T) *soak {
	s := &soak{home: newHome(t), model: startModel(t), current: "1.0.0", stored: map[string]map[string]string{}, tally: map[string]int{}}
	for i := range agentCount {
		name := fmt.Sprintf("a%02d", i)
		if i == agentCount-1 {
			name = folders.DefaultAgent
		} else {
			s.mustRun("agent", "add", name)
		}
		s.agents = append(s.agents, name)
		s.stored[name] = map[string]string{"agent.env.RULITH_MODEL_URL": s.model, "agent.env.RULITH_MODEL": "mock"}
		for key, value := range s.stored[name] {
			s.mustRun("config", "set", key, value, "--agent", name)
		}
		s.must(s.openProject(name))
	}
	t.Cleanup(func() {
		var lines string
		for _, what := range slices.Sorted(maps.Keys(s.tally)) {
			lines += fmt.Sprintf("\n%7d  %s", s.tally[what], what)
		}
		t.Logf("done:%s", lines)
	})
	return s
}

func (s *soak) project(agent string) string { return filepath.Join(s.outside, agent) }

func (s *soak) openProject(agent string) error {
	if err := os.MkdirAll(s.project(agent), 0o755); err != nil {
		return err
	}
	_, err := s.run("project", "open", s.project(agent), "--agent", agent)
	return err
}

// note counts an action. Its error fails the test, unless another action may have caused it.
func (s *soak) note(what string, err error, excused bool) {
	if err != nil {
		if what += ", failed"; !excused {
			s.Errorf("%s %s: %v", time.Now().Format(time.TimeOnly), what, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally[what]++
}

// warmUp has the processes do each thing once, since what they keep for next time is no leak.
func (s *soak) warmUp() census {
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, call := range calls() {
		s.must(call.make(s, random, s.agents[0]))
	}
	s.converse(random)
	s.browse(random)
	clear(s.tally)

	status := s.settle()
	time.Sleep(2 * time.Second) // the supervisor returns memory a second after its last check
	var baseline census
	s.must(eventually(patience, func() (err error) {
		earlier := baseline
		if baseline, err = s.count(status); err == nil && !maps.Equal(earlier.most, baseline.most) {
			err = fmt.Errorf("the processes do not come to rest: %s", baseline)
		}
		return err
	}))
	return baseline
}

// play lets the actors loose, with a quiet point about every two minutes and at the end.
func (s *soak) play(st stage, total time.Duration, baseline census) (status control.Status) {
	s.stage = st
	parts := max(1, total/(2*time.Minute))
	for range parts {
		s.act(total / parts)
		status = s.settle()
		var now census
		err := eventually(30*time.Second, func() (err error) {
			now, err = s.count(status)
			return errors.Join(err, now.leaksSince(baseline))
		})
		s.Logf("quiet point in stage %d: %s", st+1, now)
		if err = errors.Join(err, s.checkSettings(status), s.checkRelease(status)); err != nil {
			s.Error(err)
		}
	}
	return status
}

func (s *soak) act(span time.Duration) {
	type actor struct {
		from  stage
		pause time.Duration // on average
		act   func(*rand.Rand)
	}
	end := time.Now().Add(span)
	var acting sync.WaitGroup
	for _, a := range []actor{
		{sameRoles, 400 * time.Millisecond, s.call},
		{sameRoles, 400 * time.Millisecond, s.call},
		{sameRoles, time.Second, s.converse},
		{sameRoles, time.Second, s.killRole},
		{sameRoles, time.Second, s.changeSettings},
		{sameRoles, 4 * time.Second, s.visit},
		{sameRoles, 4 * time.Second, s.browse},
		{sameSupervisor, 6 * time.Second, s.upgrade},
		{nothingSpared, 8 * time.Second, s.killSupervisor},
	} {
		s.rounds++
		random := rand.New(rand.NewPCG(*seed, s.rounds))
		if s.stage < a.from {
			continue
		}
		acting.Go(func() {
			// Each acts at least once, however short the run.
			for more := true; more; more = time.Now().Before(end) {
				time.Sleep(upTo(random, min(2*a.pause, span/4)))
				a.act(random)
			}
		})
	}
	acting.Wait()
}

// settle returns once every role runs, and every Worker has shown that it serves.
func (s *soak) settle() (status control.Status) {
	s.Helper()
	s.must(eventually(patience, func() (err error) {
		if status, err = s.status(); err == nil && len(status.Agents) != agentCount {
			return fmt.Errorf("there are %d Agents", len(status.Agents))
		}
		for _, agent := range status.Agents {
			for name, role := range agent.Roles {
				if role.State != control.Running {
					err = errors.Join(err, fmt.Errorf("%s/%s does not run again: %+v", agent.Name, name, role))
				}
			}
		}
		return err
	}))
	for _, agent := range s.agents {
		if out := s.mustRun(shell(agent, "echo $((6 * 7))")...); !strings.Contains(out, "42") {
			s.Fatalf("the Worker of %s answers %q", agent, out)
		}
	}
	return status
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func upTo(random *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(most)))
}
