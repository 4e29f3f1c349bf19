package control

import (
	"context"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// Report is Ask, except that with an error it still returns what the disk
// knows, and the error says why the supervisor is down.
func Report(ctx context.Context, l folders.Layout) (Status, error) {
	status, err := Ask(ctx, l)
	if err == nil {
		return status, nil
	}
	status, down := fromDisk(l)
	if Held(l) {
		status.Supervisor = Supervisor{Trouble: Explain(err)}
		return status, err
	}
	return status, down
}

// fromDisk describes a home whose supervisor is down. It always returns an exit 3 error.
func fromDisk(l folders.Layout) (Status, error) {
	status := Status{Agents: []Agent{}}
	record, cause := installed.Load(l)
	if fault.CodeOf(cause) == fault.Absent {
		status.Supervisor.Trouble = Explain(cause)
		return status, cause
	}
	if cause == nil {
		status.Release = Recorded(l, record)
	}
	names, _ := settings.Agents(l)
	for _, name := range names {
		status.Agents = append(status.Agents, stoppedAgent(l, name))
	}

	switch last, err := readTrace(l); {
	case last.Failure != nil:
		cause, status.Supervisor.ExitCode = last.Failure, last.Failure.Code
	case cause != nil:
	case err != nil:
		cause = err
	case last.Process.PID != 0 && last.EndedAt.IsZero():
		cause = fault.New(fault.Failed, "the last one (pid %d) was killed, or the computer went down", last.Process.PID)
	case ownedByMe(l.User):
		// A supervisor that cannot protect its folder may be unable to leave word in it.
		cause = protect.Check(l.CredentialRoots())
	}
	if cause == nil {
		status.Supervisor.Fix = notRunning().Fix()
		return status, notRunning()
	}
	down := fault.New(fault.Absent, "the supervisor is not running: %w", cause)
	if len(down.Hints) > 0 {
		down = down.Hint("then run `rulith service start`")
	} else {
		down.Hints = notRunning().Hints
	}
	status.Supervisor.Trouble = Trouble{Reason: Explain(cause).Reason, Fix: down.Fix()}
	return status, down
}

func stoppedAgent(l folders.Layout, name string) Agent {
	agent := Agent{Name: name, Isolation: IsolationOn, Roles: map[string]Role{}}
	for _, role := range RoleNames() {
		agent.Roles[role] = Role{State: Stopped}
	}
	if s, err := settings.Load(l.Settings(name)); err != nil {
		agent.Trouble = Explain(err)
	} else {
		agent.Isolation = IsolationOf(s)
	}
	return agent
}
