package manage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Agent is all that is one Agent's own.
type Agent struct {
	Name       string            `json:"name"`
	Isolation  string            `json:"isolation"`
	Settings   string            `json:"settings"`
	ToolFolder string            `json:"toolFolder"`
	Adapters   string            `json:"adapters"`
	Projects   []project.Project `json:"projects"`
	// Roles is nil while no supervisor runs.
	Roles map[string]control.Role `json:"roles,omitempty"`
	// Trouble is set while its settings cannot be read.
	control.Trouble
}

// Agents lists every Agent, the default one first.
func Agents(ctx context.Context, l folders.Layout) ([]Agent, error) {
	names, err := settings.Agents(l)
	if err != nil {
		return nil, err
	}
	status, _ := control.Ask(ctx, l) // without an answer, no roles are shown
	agents := make([]Agent, len(names))
	for i, name := range names {
		if agents[i], err = describeAgent(l, name, status); err != nil {
			return nil, err
		}
	}
	return agents, nil
}

func describeAgent(l folders.Layout, name string, status control.Status) (Agent, error) {
	s, err := settings.Load(l.Settings(name))
	a := Agent{Name: name, Isolation: control.IsolationOf(s), Settings: l.Settings(name), ToolFolder: l.Work(name), Adapters: l.Adapters(name)}
	if err != nil {
		a.Trouble = control.Explain(err)
	}
	a.Roles = status.Agent(name).Roles
	a.Projects, err = project.List(l, name)
	return a, err
}

// AddAgent makes an Agent with blank settings, no project and isolation on. A running supervisor starts its roles.
func AddAgent(ctx context.Context, l folders.Layout, name string) (Agent, error) {
	if err := settings.CheckName(name); err != nil {
		return Agent{}, err
	}
	if settings.CheckAgent(l, name) == nil {
		return Agent{}, fault.New(fault.Usage, "there is already an Agent named %q", name).Hint("choose another name; `rulith agent list` shows those in use")
	}
	if _, err := installed.Load(l); err != nil {
		return Agent{}, err
	}
	if err := checkOwner(l); err != nil {
		return Agent{}, err
	}
	// An earlier Agent of that name may have been deleted by hand, and this one inherits nothing.
	if err := (&Withdrawal{Agent: name}).everything(ctx, l); err != nil {
		return Agent{}, err
	}
	if err := errors.Join(removal.Tree(l.Work(name)), protect.MakeDir(l.Work(name)), protect.MakeDir(l.Adapters(name))); err != nil {
		return Agent{}, err
	}
	if _, err := settings.Create(l.Settings(name)); err != nil {
		return Agent{}, err
	}
	status, err := control.Reload(ctx, l)
	if err := unlessDown(l, err); err != nil {
		return Agent{}, fault.New(fault.Failed, "Agent %s was added, but the supervisor did not take it: %w", name, err)
	}
	return describeAgent(l, name, status)
}

// AgentRemoval is what went with an Agent.
type AgentRemoval struct {
	Withdrawal
	Removed []string `json:"removed"`
}

func foldersOf(l folders.Layout, agent string) []string {
	return slices.DeleteFunc([]string{l.Work(agent), l.Adapters(agent), l.AgentHome(agent)}, func(dir string) bool { return !ondisk.Exists(dir) })
}

// RemoveAgentQuestion is what to ask before RemoveAgent, or why that would fail.
func RemoveAgentQuestion(l folders.Layout, name string) (Question, error) {
	if err := settings.CheckName(name); err != nil {
		return Question{}, err
	}
	if name == folders.DefaultAgent {
		return Question{}, fault.New(fault.Usage, "the default Agent cannot be removed").
			Hint("run `rulith sign-out` to erase its credentials and revoke its projects")
	}
	// What is left of a removal that was cut short can be removed again.
	projects, _ := project.List(l, name)
	if err := settings.CheckAgent(l, name); err != nil && len(projects)+len(foldersOf(l, name)) == 0 {
		return Question{}, err
	}
	return Question{
		Text: "Remove the Agent " + name + "?", Yes: "Remove", No: "Keep the Agent",
		Explanation: "This stops its roles and commands and revokes its projects, whose files stay.\n" +
			"Its settings, credentials, tool folder and Adapters are erased for good.",
	}, checkOwner(l)
}

// RemoveAgent stops an Agent and erases all that is its own. After a failure it can be called again.
func RemoveAgent(ctx context.Context, l folders.Layout, name string) (AgentRemoval, error) {
	r := AgentRemoval{Withdrawal: Withdrawal{Agent: name}, Removed: []string{}}
	if _, err := RemoveAgentQuestion(l, name); err != nil {
		return r, err
	}
	// Without its settings there is no such Agent: nothing can be opened or run for it any more.
	if err := os.Remove(l.Settings(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	_, err := control.Reload(ctx, l)
	// The commands go before the wait, since a Worker would wait for them.
	err = errors.Join(unlessDown(l, err), r.everything(ctx, l))
	if err == nil {
		err = await(ctx, l, name, gone)
	}
	// A role that was killed has left its socket, and no successor will replace it.
	for _, socket := range []string{l.AgentSocket(name), l.WorkerSocket(name)} {
		if err == nil {
			err = removal.Tree(socket)
		}
	}
	for _, dir := range foldersOf(l, name) {
		if err != nil {
			break
		}
		if err = removal.Tree(dir); err == nil {
			r.Removed = append(r.Removed, dir)
		}
	}
	if err != nil {
		return r, fault.New(fault.Failed, "Agent %s is not wholly removed: %w", name, err).Hint("run `rulith agent remove %s` again", name)
	}
	return r, nil
}
