package soak

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/rulith-dev/rulith/supervisor/control"
)

// killRole kills a role, its keeper or both, in half the cases while it runs a command.
func (s *soak) killRole(random *rand.Rand) {
	s.calm.RLock()
	defer s.calm.RUnlock()
	agent, kind := pick(random, s.agents[steadyCount:]), pick(random, control.RoleNames())
	busy, delay, how := random.IntN(2) == 0, upTo(random, 400*time.Millisecond), random.IntN(6)
	status, _ := s.status()
	role := status.Role(agent, kind)
	// After a second crash in a row it takes up to a minute to count as running, which a short run does not have.
	if role.PID == 0 || role.Crashes > 1 || role.Crashes > 0 && *length <= time.Minute {
		return
	}
	if busy {
		over := make(chan struct{})
		defer func() { <-over }()
		go func() {
			defer close(over)
			_, _ = s.cutShort(time.Second, syscall.SIGINT, "task", jobs+"wait", "--agent", agent)
		}()
		time.Sleep(delay)
	}
	keeper := parentOf(role.PID)
	if parentOf(keeper) != status.Supervisor.PID {
		return // the role has ended meanwhile
	}
	switch {
	case how == 0 && signal(keeper, syscall.SIGKILL):
		s.note("keepers killed", nil, false)
	case how == 1 && signal(role.PID, syscall.SIGTERM):
		s.note("roles ended by SIGTERM", nil, false)
	case how > 1 && signal(role.PID, syscall.SIGKILL):
		s.note("roles killed", nil, false)
	default:
		return
	}
	// A signal takes its time, and a quiet point must not begin with a status that still names this process.
	if err := eventually(patience, func() error {
		if now, _ := s.status(); now.Role(agent, kind).PID == role.PID {
			return fmt.Errorf("the supervisor has not noticed the end of %s/%s, pid %d", agent, kind, role.PID)
		}
		return nil
	}); err != nil {
		s.Error(err)
	}
}

// killSupervisor then does what a service manager would.
func (s *soak) killSupervisor(*rand.Rand) {
	s.calm.RLock()
	defer s.calm.RUnlock()
	if status, err := s.status(); err == nil && signal(status.Supervisor.PID, syscall.SIGKILL) {
		s.note("supervisors killed", s.start(), false)
	}
}
