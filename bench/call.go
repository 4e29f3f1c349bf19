//go:build linux

package main

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/runtime/command"
)

const (
	// callsPerRun multiplies -runs, since a call is short and one alone says little.
	callsPerRun = 30
	// pause keeps the kernel's work of taking one sandbox down out of the next one's time.
	pause = 20 * time.Millisecond
)

// callCase is the cost of a Tool call that does nothing, from an MCP client
// through `rulith mcp` to the Worker and back, beside the sandbox alone.
func callCase(l *lab) ([]row, error) {
	dir := l.path("call-project")
	if err := l.shell(freshHome + "; rulith install --no-service --yes; git init -q call-project; rulith project open call-project"); err != nil {
		return nil, err
	}
	rulith := l.path("bin/rulith")
	supervisor := l.prepare(l.dir, rulith, "start")
	if err := supervisor.Start(); err != nil {
		return nil, err
	}
	defer func() {
		_ = supervisor.Process.Signal(syscall.SIGTERM)
		_ = supervisor.Wait()
	}()
	if _, err := l.commandIn(dir, "sh", "-c", "for try in $(seq 100); do rulith tool list && exit; sleep 0.1; done; exit 1"); err != nil {
		return nil, err
	}
	bridge := l.prepare(dir, rulith, "mcp")
	bridge.Stderr = os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil)
	session, err := client.Connect(l.ctx, &mcp.CommandTransport{Command: bridge}, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()

	bwrap, err := l.bwrapOfCommand(dir)
	if err != nil {
		return nil, err
	}
	m, err := race(l.runs*callsPerRun,
		l.call(session, "true"), l.bwrapAlone(bwrap), l.call(session, ""), l.checks(dir), l.firstProcess())
	if err != nil {
		return nil, err
	}
	return []row{
		speedRow("`run_command` of `true`, open connection", m[0], "bwrap, same mounts", m[1], 1.5),
		shareRow("… only the way there and back", m[2], "the same", m[1]),
		shareRow("… only the checks", m[3], "the same", m[1]),
		shareRow("… only starting the sandbox's first process", m[4], "the same", m[1]),
	}, nil
}

// afterPause times one piece of work on a machine at rest.
func afterPause(work func() error) (sample, error) {
	time.Sleep(pause)
	start := time.Now()
	err := work()
	return sample{wall: time.Since(start)}, err
}

// call runs a line. The Worker turns an empty one down before it does anything.
func (l *lab) call(session *mcp.ClientSession, line string) contender {
	return func() (sample, error) {
		return afterPause(func() error {
			result, err := session.CallTool(l.ctx, &mcp.CallToolParams{Name: "run_command", Arguments: map[string]string{"command": line}})
			if err == nil && result.IsError != (line == "") {
				return fmt.Errorf("run_command of %q did not end as it should; try `rulith tool call run_command` to see why", line)
			}
			return err
		})
	}
}

// checks is what the Worker does before it plans a sandbox for a command in dir.
func (l *lab) checks(dir string) contender {
	return func() (sample, error) {
		layout, err := folders.Resolve(func(name string) string { return l.variables()[name] })
		if err != nil {
			return sample{}, err
		}
		return afterPause(func() error {
			_, err := command.Authorize(layout, folders.DefaultAgent, dir)
			return err
		})
	}
}
