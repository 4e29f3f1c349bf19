package manage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// IsolationOffQuestion must be answered with yes before IsolationOff.
func IsolationOffQuestion() Question {
	return Question{
		Text: "Run model commands without isolation?",
		Explanation: "Commands will be able to read everything this account can, Rulith's credentials included.\n" +
			"Credential-shaped variables are still kept out of their environment.",
		Yes: "Run without isolation",
		No:  "Keep isolation",
	}
}

// Restart is when an Agent's Worker takes a turn of the switch. New commands of
// `rulith exec` take it at once.
type Restart string

// The times of a restart.
const (
	RestartNow          Restart = "now"
	RestartAfterCommand Restart = "after-command"
	RestartAtNextStart  Restart = "next-start"
)

// Switch is one Agent's isolation switch.
type Switch struct {
	Agent     string  `json:"agent"`
	Isolation string  `json:"isolation"`         // control.IsolationOn or control.IsolationOff
	Restart   Restart `json:"restart,omitempty"` // empty if there is nothing to restart for
}

// Turn is what IsolationOff or IsolationOn did.
type Turn struct {
	Switch
	Changed bool `json:"changed"`
	*running.Ended
}

// Notice says where the switch stands and when that applies.
func (s Switch) Notice() string {
	return fmt.Sprintf("Isolation is %s for Agent %s.", s.Isolation, s.Agent) + map[Restart]string{
		RestartNow:          " The Agent restarts now.",
		RestartAfterCommand: " The Agent restarts once its running command finishes.",
		RestartAtNextStart:  " The Agent takes this at its next start.",
	}[s.Restart]
}

// Isolation reads an Agent's switch.
func Isolation(ctx context.Context, l folders.Layout, agent string) (Switch, error) {
	if _, err := installed.Load(l); fault.CodeOf(err) == fault.Absent {
		return Switch{}, err
	}
	if err := settings.CheckAgent(l, agent); err != nil {
		return Switch{}, err
	}
	s, err := settings.Load(l.Settings(agent))
	if err != nil {
		return Switch{}, err
	}
	position := Switch{Agent: agent, Isolation: control.IsolationOf(s)}
	if s.Isolation.Off {
		if status, _ := control.Ask(ctx, l); status.Agent(agent).RestartPending {
			position.Restart = RestartAfterCommand
		}
	}
	return position, nil
}

// IsolationOff lets an Agent's commands run without the sandbox.
func IsolationOff(ctx context.Context, l folders.Layout, agent string) (Turn, error) {
	turn := Turn{Switch: Switch{Agent: agent, Isolation: control.IsolationOff}}
	var err error
	if turn.Changed, err = settings.Edit(ctx, l, agent, settings.SwitchIsolation(false)); err != nil {
		return turn, err
	}
	return turn, turn.tellSupervisor(ctx, l)
}

// IsolationOn isolates an Agent's new commands, and ends all that unisolated
// ones left running, also if the switch was on already. Once the switch is
// saved, Ended is set, even beside an error.
func IsolationOn(ctx context.Context, l folders.Layout, agent string) (Turn, error) {
	turn := Turn{Switch: Switch{Agent: agent, Isolation: control.IsolationOn}}
	unisolated := running.Unisolated(agent)
	// A supervisor that sees the saved file may end them first, and they are to be named here too.
	before, _ := running.Processes(l, unisolated)
	var err error
	if turn.Changed, err = settings.Edit(ctx, l, agent, settings.SwitchIsolation(true)); err != nil {
		return turn, err
	}
	ended, err := running.End(ctx, l, unisolated)
	for _, p := range before {
		same := func(q proctree.Process) bool { return q.Identity == p.Identity }
		if !p.Alive() && !slices.ContainsFunc(ended.Stopped, same) {
			ended.Stopped = append(ended.Stopped, p)
		}
	}
	turn.Ended = &ended
	if err = errors.Join(err, turn.tellSupervisor(ctx, l)); err == nil {
		err = awaitUnisolatedWorker(ctx, l, agent)
	}
	if len(ended.Survivors) > 0 {
		err = errors.Join(fault.New(fault.Failed, "isolation is on, but some unisolated processes could not be stopped").Hint(running.SurvivorsAdvice), err)
	}
	return turn, err
}

func (t *Turn) tellSupervisor(ctx context.Context, l folders.Layout) error {
	status, err := control.Reload(ctx, l)
	if err != nil && fault.CodeOf(err) != fault.Absent {
		return fmt.Errorf("isolation is saved as %s, but the supervisor did not take it: %w", t.Isolation, err)
	}
	switch state := status.Role(t.Agent, control.WorkerRole).State; {
	case status.Agent(t.Agent).RestartPending:
		t.Restart = RestartAfterCommand
	case !t.Changed:
	case err != nil, state == control.Stopped, state == control.Blocked:
		t.Restart = RestartAtNextStart
	case state == control.Running && t.Isolation == control.IsolationOn: // it never lost its isolation, or has it back
	default:
		t.Restart = RestartNow
	}
	return nil
}

// awaitUnisolatedWorker waits while a Worker that could start an unisolated command is still stopping.
func awaitUnisolatedWorker(ctx context.Context, l folders.Layout, agent string) error {
	ctx, cancel := context.WithTimeout(ctx, control.DrainTime+10*time.Second)
	defer cancel()
	commands, err := running.List(l)
	for _, c := range commands {
		if c.Agent == agent && c.Worker.Alive() && c.Root.Wait(ctx) != nil {
			return fault.New(fault.Failed, "isolation is on, but the unisolated Worker (pid %d) has not stopped", c.Worker.PID).
				Hint("run `rulith service restart`")
		}
	}
	return err
}
