// Package command is the one way in which a model's command is run, by `rulith
// exec` and by the Worker alike. It makes the checks anew for every command,
// repairs nothing, and refuses with exit 126 when one fails.
package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/fence"
	"github.com/rulith-dev/rulith/runtime/gitguard"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// grace is how long a command that is told to end may take over it.
const grace = time.Second

// Request is one command.
type Request struct {
	Agent   string
	Project string // an open project's path; "" gives only the tool folder
	Dir     string // by default the project, or else the tool folder
	Args    []string
	// Env is the caller's, and has yet to pass the fence. Pass, unless nil, is a Tool's own list.
	Env, Pass []string
	Timeout   time.Duration // 0 is none
	// Nil is the null device.
	Stdin, Stdout, Stderr *os.File
	// Lasting says that the caller lives on, so that Run may return while the kernel takes the empty sandbox down.
	Lasting bool
}

// Result is how a command that ran has ended.
type Result struct {
	Code     int
	Isolated bool
	// Cut says why the command did not end by itself: ErrTimeout, ErrAccessEnded or the context's cause.
	Cut error
	// SetAside is what the command, or an earlier one that was killed, planted in a repository.
	SetAside []gitguard.Finding
}

// Why a command was cut short.
var (
	ErrTimeout     = errors.New("it ran past its timeout")
	ErrAccessEnded = errors.New("its access was ended")
)

// process is a started command, isolated or not.
type process interface {
	Terminate()
	Kill()
	Ended() int
	Wait() int
}

// Run runs a command and returns when it has ended. With an error of exit 126
// or 127 it did not run; with any other, the Result holds too.
func Run(ctx context.Context, l folders.Layout, r Request) (Result, error) {
	a, err := Authorize(l, r.Agent, r.Project)
	if err != nil {
		return Result{}, err
	}
	result := Result{Isolated: a.Isolated, SetAside: a.SetAside}
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout, ErrTimeout)
		defer cancel()
	}

	var entry running.Command
	p, err := a.start(ctx, r, func(root proctree.Identity) (err error) {
		entry.Leave() // that of a sandbox that could not be set up, if any
		entry = running.Command{Agent: r.Agent, Project: r.Project, Program: filepath.Base(r.Args[0]), Isolated: a.Isolated, Root: root, Git: a.git}
		if entry, err = running.Enter(l, entry); err != nil {
			return fault.New(fault.Refused, "the command cannot be registered: %w", err).Hint("make room on the disk that holds %s", l.Home)
		}
		return refusal(a.stillHolds())
	})
	if err != nil {
		entry.Leave()
		if ctx.Err() != nil {
			result.Code, result.Cut, err = killed, context.Cause(ctx), nil
		}
		return result, err
	}

	result.Code, result.Cut = wait(ctx, p)
	if result.Cut == nil && result.Code != 0 && a.stillHolds() != nil {
		result.Cut = ErrAccessEnded
	}
	if a.git != nil {
		found, sweepErr := a.git.Sweep()
		result.SetAside, err = append(result.SetAside, found...), sweepErr
	}
	if err != nil {
		// The project's next command repeats the sweep, or is refused, once it finds this sandbox gone.
		p.Wait()
		return result, errors.Join(err, entry.HandOver())
	}
	entry.Leave()
	if !r.Lasting {
		p.Wait()
	}
	return result, nil
}

// killed is the code that a shell gives a process that SIGKILL ended.
const killed = 128 + 9

func wait(ctx context.Context, p process) (code int, cut error) {
	done := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		p.Terminate()
		select {
		case <-done:
		case <-time.After(grace):
		}
		p.Kill()
	})
	code = p.Ended()
	close(done)
	if !stop() {
		p.Kill()
		cut = context.Cause(ctx)
	}
	return code, cut
}

// Access is what an Agent may do in one project at this moment. The Worker's
// file Tools go by it too, so that they protect what the sandbox protects.
type Access struct {
	Policy   sandbox.Policy
	Isolated bool
	SetAside []gitguard.Finding

	layout         folders.Layout
	agent, project string
	bwrap          string
	git            *gitguard.Guard
}

// Authorize makes the checks that come before every command.
func Authorize(l folders.Layout, agent, projectPath string) (*Access, error) {
	record, err := installed.Load(l)
	if fault.CodeOf(err) == fault.Absent {
		return nil, err
	}
	a := &Access{layout: l, agent: agent, project: projectPath}
	if err == nil {
		err = a.look(record)
	}
	if err != nil {
		refused := fault.New(fault.Refused, "the command was refused: %w", err)
		for _, finding := range a.SetAside {
			refused = refused.Detail(finding.String())
		}
		return nil, refused
	}
	return a, nil
}

func (a *Access) look(record *installed.Record) error {
	l := a.layout
	if err := protect.Check(l.CredentialRoots()); err != nil {
		return err
	}
	s, err := settings.Load(l.Settings(a.agent))
	if err != nil {
		return err
	}
	a.Isolated, a.bwrap = !s.Isolation.Off, record.Bwrap

	// Each half looks at a hundred paths, and neither needs the other.
	policy := make(chan sandbox.Policy, 1)
	go func() { policy <- sandbox.PolicyFor(l, a.agent, s.Isolation, os.Getenv) }()
	git, err := a.lookAtProject(record)
	if a.Policy = <-policy; err != nil {
		return err
	}
	if record.Node != "" {
		a.Policy.Readable = append(a.Policy.Readable, record.Node)
	}
	if git != nil {
		a.Policy.Writable = append([]string{a.project}, git.Writable...)
		a.Policy.ReadOnly, a.Policy.Pinned, a.Policy.Reserved = git.ReadOnly, git.Pinned, git.Reserved
	}
	return nil
}

// lookAtProject checks the project, if there is one, and surveys its repository.
func (a *Access) lookAtProject(record *installed.Record) (git *gitguard.Guard, err error) {
	l := a.layout
	// Before the survey, which would take what a killed command planted for the user's own.
	if a.SetAside, err = running.TidyFor(l, a.project); err != nil || a.project == "" {
		return nil, err
	}
	if err := project.Check(l, record, a.agent, a.project); err != nil {
		return nil, err
	}
	others, err := running.List(l)
	if err != nil {
		return nil, err
	}
	if git, err = gitguard.Survey(a.project, l.User); err != nil || !a.Isolated {
		return git, err
	}
	a.git = baseline(git, others)
	return git, grant.Guard(context.Background(), l, a.agent, a.project, grant.Git{Guarded: git.ReadOnly, Writable: git.Writable})
}

// baseline is what a sweep compares with. While another command runs in the
// project, a fresh survey may hold what that one planted, so its own is taken over.
func baseline(fresh *gitguard.Guard, others []running.Command) *gitguard.Guard {
	for _, other := range others {
		if other.Git != nil && other.Git.Project == fresh.Project {
			return other.Git
		}
	}
	return fresh
}

// stillHolds says whether what Authorize found has been taken back since.
func (a *Access) stillHolds() error {
	if err := settings.CheckAgent(a.layout, a.agent); err != nil {
		return err
	}
	if !a.Isolated {
		if s, err := settings.Load(a.layout.Settings(a.agent)); err != nil || !s.Isolation.Off {
			return fault.New(fault.Refused, "isolation was turned on meanwhile").Hint("run the command again")
		}
	}
	if a.project == "" {
		return nil
	}
	return project.Granted(a.layout, a.agent, a.project)
}

func (a *Access) start(ctx context.Context, r Request, admit func(proctree.Identity) error) (process, error) {
	if len(r.Args) == 0 {
		return nil, fault.New(fault.Usage, "there is no command to run")
	}
	c := sandbox.Command{Args: r.Args, Env: fence.Default(r.Env), Dir: r.Dir, Stdin: r.Stdin, Stdout: r.Stdout, Stderr: r.Stderr, Admit: admit}
	if r.Pass != nil {
		c.Env = fence.Pass(r.Env, r.Pass)
	}
	if c.Dir == "" {
		c.Dir = r.Project
	}
	if c.Dir == "" {
		c.Dir = a.Policy.ToolFolder
	}
	if !a.Isolated {
		return startUnisolated(c, a.Policy.ToolFolder)
	}
	return sandbox.Sandbox{Layout: a.layout, Bwrap: a.bwrap}.Start(ctx, a.Policy, c)
}

func refusal(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Refused, "the command was refused: %w", err)
}
