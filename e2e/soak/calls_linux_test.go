package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/runtime/worker/link"
)

// jobs outlive their shell unless something ends them: one in its group, one in a session of its own, one an orphan.
const jobs = "sleep 9000 & setsid sleep 9001 & (sleep 9002 &); "

func commandArguments(line string) string { return fmt.Sprintf(`{"command": %q}`, line) }

func shell(agent, line string) []string {
	return []string{"tool", "call", "run_command", commandArguments(line), "--agent", agent}
}

type call struct {
	name string
	make func(s *soak, random *rand.Rand, agent string) error
}

func calls() []call {
	answered := func(name, before string, args func(s *soak, agent, line string) []string) call {
		return call{name, func(s *soak, random *rand.Rand, agent string) error {
			n := random.IntN(1e9)
			out, err := s.run(args(s, agent, fmt.Sprintf("%secho $((%d + 1))", before, n))...)
			if err == nil && !strings.Contains(out, fmt.Sprint(n+1)) {
				s.Errorf("%s succeeded without its result: %q", name, out[max(0, len(out)-300):])
			}
			return err
		}}
	}
	abandoned := func(name string, signal syscall.Signal, args func(s *soak, agent, line string) []string) call {
		return call{name, func(s *soak, random *rand.Rand, agent string) error {
			if out, err := s.cutShort(upTo(random, 600*time.Millisecond), signal, args(s, agent, jobs+"wait")...); err == nil {
				s.Errorf("%s succeeded: %q", name, out)
			}
			return nil
		}}
	}
	tool := func(_ *soak, agent, line string) []string { return shell(agent, line) }
	task := func(_ *soak, agent, line string) []string { return []string{"task", line, "--agent", agent} }
	exec := func(s *soak, agent, line string) []string {
		return []string{"exec", "--agent", agent, "--project", s.project(agent), "--", "sh", "-c", line}
	}
	return []call{
		answered("Tool calls", "", tool),
		answered("Tool calls that leave jobs", jobs, tool),
		answered("Tool calls with 2 MB of output", "seq 300000; ", tool),
		answered("tasks", jobs, task),
		answered("execs", jobs, exec),
		abandoned("Tool calls ended by Ctrl-C", syscall.SIGINT, tool),
		abandoned("Tool calls whose caller is killed", syscall.SIGKILL, tool),
		abandoned("tasks ended by Ctrl-C", syscall.SIGINT, task),
		abandoned("tasks whose caller is killed", syscall.SIGKILL, task),
		abandoned("execs that are killed", syscall.SIGKILL, exec),
		{"Tool calls that time out", func(s *soak, _ *rand.Rand, agent string) error {
			out, err := s.run("tool", "call", "run_command", `{"command": "`+jobs+`wait", "timeout": "200ms"}`, "--agent", agent, "--json")
			if strings.Contains(out, `"timedOut": true`) {
				return nil
			}
			return errors.Join(errors.New("it did not time out"), err)
		}},
	}
}

// excuse returns a check of whether another actor can have cut short a call that begins now.
func (s *soak) excuse(agent string) func() bool {
	began := s.upgradeEdges.Load()
	return func() bool {
		upgraded := began%2 == 1 || began != s.upgradeEdges.Load()
		return upgraded || s.stage == nothingSpared || !slices.Contains(s.agents[:steadyCount], agent)
	}
}

func (s *soak) call(random *rand.Rand) {
	agent := pick(random, pick(random, [][]string{s.agents[:1], s.agents[:steadyCount], s.agents}))
	c, excused := pick(random, calls()), s.excuse(agent)
	err := c.make(s, random, agent)
	s.note(c.name, err, excused())
}

// converse is an MCP client. Its calls are cheap, so a steady Worker gets enough for a small leak to add up.
func (s *soak) converse(random *rand.Rand) {
	agent := s.agents[0]
	excused := s.excuse(agent)
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	session, err := link.Connect(ctx, s.layout, agent, s.project(agent), nil)
	if s.note("MCP sessions", err, excused()); err != nil {
		return
	}
	defer session.Close()
	ask := func(tool, arguments, want string) error {
		result, err := link.Call(ctx, session, tool, json.RawMessage(arguments))
		if err == nil && (result.IsError || !strings.Contains(link.Text(result), want)) {
			err = fmt.Errorf("%s answers %q, want %q", tool, link.Text(result), want)
		}
		s.note("Tool calls in a session", err, excused())
		return err
	}
	for range 8 {
		text := fmt.Sprint(random.Int64())
		if ask("write_file", `{"path": "note", "content": "`+text+`"}`, "") != nil ||
			ask("read_file", `{"path": "note"}`, text) != nil || ask("list_files", `{}`, "note") != nil {
			return
		}
	}
	moment, giveUp := context.WithTimeout(ctx, upTo(random, 200*time.Millisecond))
	defer giveUp()
	_, _ = link.Call(moment, session, "run_command", json.RawMessage(commandArguments(jobs+"wait")))
	s.note("Tool calls cancelled in a session", nil, false)
	_ = ask("run_command", commandArguments("echo $((6 * 7))"), "42")
}

func (s *soak) browse(random *rand.Rand) {
	leave, err := s.openPage()
	if s.note("visits to the page", err, s.stage == nothingSpared); err == nil {
		time.Sleep(upTo(random, time.Second))
		leave()
	}
}

// startModel serves a model that runs its task as a command, and then repeats the result.
func startModel(t *testing.T) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Messages []struct{ Role, Content string }
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Messages) == 0 {
			http.Error(w, "no messages", http.StatusBadRequest)
			return
		}
		// A connection that an Agent keeps for its next task would count as a leak.
		w.Header().Set("Connection", "close")
		if last := request.Messages[len(request.Messages)-1]; last.Role == "tool" {
			result, _ := json.Marshal(last.Content)
			fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": %s}}]}`, result)
		} else {
			fmt.Fprintf(w, `{"choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [
				{"id": "1", "type": "function", "function": {"name": "run_command", "arguments": %q}}]}}]}`, commandArguments(last.Content))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}
