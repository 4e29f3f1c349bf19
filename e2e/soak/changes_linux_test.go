package soak

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// changeSettings has four processes at once each set or unset a key of its own in one file.
func (s *soak) changeSettings(random *rand.Rand) {
	s.calm.RLock()
	defer s.calm.RUnlock()
	agent := pick(random, s.agents[steadyCount:])
	var writers sync.WaitGroup
	for writer := range 4 {
		key := fmt.Sprintf("%s.env.SOAK_%d_%s", pick(random, control.RoleNames()), writer, pick(random, []string{"A", "B", "C", "TOKEN"}))
		args := []string{"config", "set", key, fmt.Sprintf("v%x", random.Uint64()), "--agent", agent}
		s.stored[agent][key] = args[3]
		if random.IntN(5) == 0 {
			args = []string{"config", "unset", key, "--agent", agent}
			delete(s.stored[agent], key)
		}
		killed, delay := s.stage == nothingSpared && random.IntN(3) == 0, upTo(random, 100*time.Millisecond)
		writers.Go(func() {
			if killed {
				if _, err := s.cutShort(delay, syscall.SIGKILL, args...); err != nil {
					s.note("changes of a setting killed, and made again", nil, false)
				}
			}
			out, err := s.run(args...)
			s.note("changes of a setting", err, s.stage == nothingSpared && strings.Contains(out, "the supervisor did not take it"))
		})
	}
	writers.Wait()
	// Now, because a later change could cover a loss.
	if err := s.checkStored(agent); err != nil {
		s.Error(err)
	}
}

func variablesOf(role string, env map[string]string) (lines []string) {
	for name, value := range env {
		lines = append(lines, role+".env."+name+"="+value)
	}
	return lines
}

// differ compares the variables that the soak sets, as KEY=VALUE, with those that an Agent must have.
func (s *soak) differ(what, agent string, have []string) error {
	have = slices.DeleteFunc(have, func(line string) bool {
		key, value, _ := strings.Cut(line, "=")
		return value == "" || !strings.Contains(key, ".SOAK_") && s.stored[agent][key] == ""
	})
	var want []string
	for key, value := range s.stored[agent] {
		want = append(want, key+"="+value)
	}
	slices.Sort(have)
	if slices.Sort(want); !slices.Equal(have, want) {
		return fmt.Errorf("lost setting: the %s of %s:\nhave %q\nwant %q", what, agent, have, want)
	}
	return nil
}

func (s *soak) checkStored(agent string) error {
	stored, err := settings.Load(s.layout.Settings(agent))
	if err != nil {
		return err
	}
	return s.differ("file", agent, slices.Concat(variablesOf("agent", stored.Agent.Env), variablesOf("worker", stored.Worker.Env)))
}

// checkSettings wants each setting in its file, and in the environment of the role that runs now.
func (s *soak) checkSettings(status control.Status) (err error) {
	for _, agent := range s.agents {
		var inUse []string
		for _, role := range control.RoleNames() {
			environment, readErr := os.ReadFile(procDir(status.Role(agent, role).PID) + "/environ")
			err = errors.Join(err, readErr)
			for variable := range strings.SplitSeq(string(environment), "\x00") {
				inUse = append(inUse, role+".env."+variable)
			}
		}
		err = errors.Join(err, s.checkStored(agent), s.differ("roles", agent, inUse))
	}
	return err
}

// visit is the whole life of one more Agent. Each has a new name, so that what is kept by name adds up.
func (s *soak) visit(random *rand.Rand) {
	s.calm.RLock()
	defer s.calm.RUnlock()
	s.visitors++
	name := fmt.Sprint("visitor", s.visitors)
	excused := s.stage == nothingSpared
	_, err := s.run("agent", "add", name)
	s.note("Agents added", errors.Join(err, s.openProject(name)), excused)
	unisolated := random.IntN(2) == 0
	if unisolated {
		_, err := s.run("isolation", "off", "--yes", "--agent", name)
		s.note("Agents without isolation, whose jobs live on", err, excused)
	}
	_, err = s.run(shell(name, jobs+"true")...)
	s.note("Tool calls that leave jobs", err, unisolated || s.stage != sameRoles)
	if status, _ := s.status(); random.IntN(2) == 0 && signal(status.Role(name, control.WorkerRole).PID, syscall.SIGKILL) {
		s.note("roles killed", nil, false)
	}
	remove := func() error { _, err := s.run("agent", "remove", name, "--yes"); return err }
	if err = remove(); err != nil && excused {
		err = eventually(patience, remove)
	}
	s.note("Agents removed", err, false)
}

// upgrade moves to another release, or back to the previous one.
func (s *soak) upgrade(random *rand.Rand) {
	target := pick(random, slices.DeleteFunc([]string{"1.0.0", "2.0.0", "3.0.0"}, func(v string) bool { return v == s.current }))
	forward := []string{"upgrade", target + ".tar.gz", "--allow-downgrade"}
	switch {
	case s.previous == "":
		s.move(target, true, forward...)
		s.move(s.previous, true, "rollback")
	case s.stage == nothingSpared:
		if _, err := s.cutShort(upTo(random, 4*time.Second), syscall.SIGKILL, pick(random, [][]string{forward, {"rollback"}})...); err != nil {
			s.note("upgrades and rollbacks killed", nil, false)
		}
		// Either release may be installed now, and the next upgrade has to cope.
		s.move(target, true, forward...)
	case random.IntN(3) == 0:
		s.move(s.previous, random.IntN(3) > 0, "rollback")
	default:
		s.move(target, random.IntN(3) > 0, forward...)
	}
}

func (s *soak) move(target string, calm bool, args ...string) {
	if calm {
		s.calm.Lock()
		defer s.calm.Unlock()
	}
	s.upgradeEdges.Add(1)
	defer s.upgradeEdges.Add(1)
	out, err := s.run(args...)
	if err != nil && !calm && strings.Contains(out, "went back to release "+s.current) {
		s.note("upgrades and rollbacks that went back amid kills", nil, false)
	} else if s.note(args[0]+"s", err, false); err == nil {
		s.current, s.previous = target, s.current
	}
}

// checkRelease wants the release last moved to in the record, and under every role.
func (s *soak) checkRelease(status control.Status) error {
	record, err := installed.Load(s.layout)
	if err != nil {
		return err
	}
	if record.Current.Version != s.current || record.Trial != nil {
		err = fmt.Errorf("the record is %+v, want release %s", record, s.current)
	}
	for pid, kind := range kinds(status) {
		program, _ := os.Readlink(procDir(pid) + "/exe")
		if slices.Contains(control.RoleNames(), kind) && !strings.HasPrefix(program, record.Dir(s.layout)+"/") {
			err = errors.Join(err, fmt.Errorf("the %s with pid %d runs %s, want release %s", kind, pid, program, s.current))
		}
	}
	return err
}
