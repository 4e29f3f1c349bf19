// Package example sets up a verified calculation to try: an input file, three
// Tools that read it, total it and check the total, and an Agent that has them.
//
// Each file comes from the installed release and is checked as it is copied.
// Nothing that exists is overwritten, and a failure takes back all that was made.
package example

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

// Agent is the name under which the example's Tools are registered.
const Agent = "example"

// What is made in the user's folder.
const (
	dataName   = "data"
	clientName = "mcp.json"
	ignoreName = ".gitignore"
)

// Result says where the example is.
type Result struct {
	Agent    string   `json:"agent"`
	Dir      string   `json:"dir"`
	Data     string   `json:"data"`     // the Agent's one project
	Adapters string   `json:"adapters"` // the Tools' scripts
	Client   string   `json:"client"`   // settings for an MCP client
	Tools    []string `json:"tools"`    // in the order in which to call them
	Running  bool     `json:"running"`  // whether its Worker is up
}

// SetUp makes the example in dir, which need not exist.
func SetUp(ctx context.Context, l folders.Layout, dir string) (Result, error) {
	if dir == "" {
		return Result{}, fault.New(fault.Usage, "the folder's name is empty").Hint("run `rulith example calculation`")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Result{}, err
	}
	dir = folders.Real(dir)
	r := Result{
		Agent: Agent, Dir: dir, Data: filepath.Join(dir, dataName), Adapters: l.Adapters(Agent), Client: filepath.Join(dir, clientName),
		Tools: []string{"example.read@1", "example.total@1", "example.check@1"},
	}
	record, err := installed.Load(l)
	if err != nil {
		return r, err
	}
	verified, err := record.Verify(ctx, l)
	if err != nil {
		return r, err
	}
	own, agents, err := gather(verified, l, r)
	if err != nil {
		return r, err
	}
	if err := r.checkFree(l); err != nil {
		return r, err
	}
	var m maker
	if err := m.makeAll(ctx, l, r, own, agents); err != nil {
		if left := m.undo(); left != nil {
			err = fault.From(err).Detail("and not all could be undone: " + left.Error())
		}
		return r, err
	}
	r.Running = workerRuns(ctx, l)
	return r, nil
}

// checkFree names what is in the way before anything is made.
func (r Result) checkFree(l folders.Layout) error {
	// First, so that root makes nothing in another account's folder.
	if err := protect.Check([]string{l.Home}); err != nil {
		return err
	}
	// Files there would leave the folder unprotected, and then no Agent could be added or removed.
	for _, root := range l.CredentialRoots() {
		if folders.Within(r.Dir, folders.Real(root)) {
			return fault.New(fault.Unprotected, "%s lies in the credential folder", r.Dir).Hint("name a folder outside %s", root)
		}
	}
	const anew = "run `rulith agent remove example` first, and name a new folder; files that are there stay"
	projects, err := project.List(l, Agent)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(projects, func(p project.Project) bool { return p.Path == r.Data && p.Trouble() == "" }) {
		return fault.New(fault.Usage, "the example is already set up in %s; nothing was changed", r.Dir).
			Hint("try it with `rulith tool call --agent example %s`", r.Tools[0]).Hint("to start afresh, " + anew)
	}
	if slices.ContainsFunc([]string{l.AgentHome(Agent), l.Adapters(Agent), l.Work(Agent)}, ondisk.Exists) {
		return fault.New(fault.Usage, "there is already an Agent named %q; nothing was changed", Agent).Hint(anew)
	}
	if info, err := os.Stat(r.Dir); ondisk.Exists(r.Dir) && (err != nil || !info.IsDir()) {
		return fault.New(fault.Usage, "%s is not a folder", r.Dir).Hint("name a new or empty folder")
	}
	taken := slices.DeleteFunc([]string{r.Data, r.Client, filepath.Join(r.Dir, ignoreName)}, func(path string) bool { return !ondisk.Exists(path) })
	if len(taken) > 0 {
		return fault.New(fault.Usage, "the example overwrites nothing, and these exist").Detail(taken...).Hint("name a new or empty folder")
	}
	return nil
}

func (m *maker) makeAll(ctx context.Context, l folders.Layout, r Result, own, agents []file) error {
	if err := m.write(own, 0o777); err != nil {
		return err
	}
	// Of two commands at once, only the one that makes this folder goes on, and may remove the Agent.
	if err := protect.MakeDir(l.Agents()); err != nil {
		return err
	}
	if err := os.Mkdir(l.AgentHome(Agent), 0o700); err != nil {
		return cannotMake(l.AgentHome(Agent), err)
	}
	m.undos = append(m.undos, func() error {
		_, err := manage.RemoveAgent(context.WithoutCancel(ctx), l, Agent)
		return err
	})
	// The Tools come before the Agent, so that its Worker starts once, with them.
	if err := m.write(agents, 0o700); err != nil {
		return err
	}
	if _, err := manage.AddAgent(ctx, l, Agent); err != nil {
		return err
	}
	_, err := manage.OpenProject(ctx, l, Agent, r.Data)
	return err
}

// workerRuns waits while the Worker is starting.
func workerRuns(ctx context.Context, l folders.Layout) bool {
	var worker control.Role
	err := control.Watch(ctx, l, func(s control.Status) bool {
		worker = s.Role(Agent, control.WorkerRole)
		return worker.State == control.Starting && !worker.Overdue
	})
	return err == nil && worker.State == control.Running
}

func cannotMake(path string, err error) error {
	return fault.New(fault.Failed, "cannot create %s: %w", path, fault.Bare(err)).Hint("name a new folder that this account can write, on a disk with room")
}
