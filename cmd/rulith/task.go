package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/agent"
	"github.com/rulith-dev/rulith/supervisor/control"
)

const (
	// shownLines is how much of a Tool's result a person sees. The model and --json get more.
	shownLines = 20
	// recoveryTime is how long a task waits for a crashed Agent to come back.
	recoveryTime = 10 * time.Second
	resubmitTime = 50 * time.Millisecond
)

func (a *app) taskCommand() *cobra.Command {
	var task agent.Task
	cmd := &cobra.Command{
		Use:   "task TEXT",
		Short: "Have the Agent carry out a task",
		Long: `Have the built-in Agent carry out a task with the Worker's Tools, in the open
project that holds the current folder. The model's words go to stdout and its
calls to stderr; --json prints one event a line. Ctrl-C cancels the task.`,
		Example: "  rulith task \"run the tests and say what fails\"\n  rulith task --max-steps 50 --json \"fix the build\"",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			task.Text = strings.Join(args, " ")
			task.Folder, _ = os.Getwd()
			return a.followTask(cmd.Context(), task)
		},
	}
	cmd.Flags().IntVar(&task.MaxSteps, "max-steps", agent.DefaultMaxSteps, "fail after `N` turns of the model")
	return a.agentFlag(cmd)
}

// followTask follows a task to its end. Under --json a failure is the last event, on one line like the others.
func (a *app) followTask(ctx context.Context, task agent.Task) error {
	step := 0
	l, err := a.agentLayout()
	if err == nil {
		err = giveTask(ctx, l, a.agent, task, func(e agent.Event) { step = e.Step; a.showEvent(e) })
	}
	if errors.Is(err, context.Canceled) {
		err = fault.New(fault.Code(interrupted), "the task was cancelled")
	}
	if err != nil && a.json {
		a.showEvent(agent.Event{Type: agent.Error, Step: step, Error: fault.From(err)})
	}
	return err
}

// giveTask is agent.Submit that waits for an Agent which is starting or has just
// crashed, and has the supervisor explain one that is not there.
func giveTask(ctx context.Context, l folders.Layout, name string, task agent.Task, show func(agent.Event)) error {
	if err := task.Check(); err != nil {
		return err
	}
	if err := agent.Submit(ctx, l, name, task, show); !errors.Is(err, localsock.ErrNobody) {
		return err
	}
	if _, err := control.Report(ctx, l); err != nil {
		return err
	}
	record, err := installed.Load(l)
	if err != nil {
		return err
	}
	builtIn := record.HasBuiltInRoles(l)
	for deadline := time.Now().Add(recoveryTime); ; {
		var role control.Role
		err := control.Watch(ctx, l, func(s control.Status) bool {
			role = s.Role(name, control.AgentRole)
			return role.State == control.Starting && !role.Overdue
		})
		if err != nil {
			return err
		}
		if err := agent.Submit(ctx, l, name, task, show); !errors.Is(err, localsock.ErrNobody) {
			return err
		}
		// An Agent is still called running in the moment after its crash.
		recovering := builtIn && (role.State == control.Restarting || role.State == control.Running)
		if !recovering || time.Now().After(deadline) {
			return takesNoTask(name, role, builtIn)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(resubmitTime):
		}
	}
}

func takesNoTask(name string, role control.Role, builtIn bool) error {
	switch {
	case role.State == control.NeedsSetup:
		reason, fix := agent.SplitReason(role.Reason)
		return fault.New(fault.Usage, "the Agent %s cannot take a task", name).Detail(reason).Hint("%s", cmp.Or(fix, role.Fix))
	case role.State == control.Running && !builtIn:
		return fault.New(fault.Absent, "the installed release's Agent is not the built-in one, and takes no task from this command").
			Hint("`rulith install`, with no arguments, installs the built-in release")
	}
	failure := fault.New(fault.Absent, "the Agent %s is not running", name)
	if role.Reason != "" {
		failure.Detail(role.Reason)
	}
	if role.Fix != "" {
		return failure.Hint("%s", role.Fix)
	}
	return failure.Hint("see `rulith status`")
}

func (a *app) showEvent(e agent.Event) {
	if a.json {
		a.reported = true
		out := json.NewEncoder(a.stdout)
		out.SetEscapeHTML(false)
		_ = out.Encode(e)
		return
	}
	switch e.Type {
	case agent.Said:
		for _, line := range linesOf(e.Text) {
			a.say("%s", line)
		}
	case agent.Call:
		a.note("[%d] %s %s", e.Step, e.Tool, e.Arguments)
	case agent.Progress:
		if lines := linesOf(e.Text); isTerminal(a.stderr) {
			a.note("  … %s", lines[len(lines)-1])
		}
	case agent.Result:
		a.showToolResult(e)
	case agent.Retry:
		a.note("[%d] %s; trying again in %v", e.Step, e.Text, time.Duration(e.WaitMs)*time.Millisecond)
	case agent.Done, agent.Error:
	}
}

// showToolResult sets each line off, so that a Tool's output cannot pass for a step.
func (a *app) showToolResult(e agent.Event) {
	lines := linesOf(e.Text)
	if hidden := len(lines) - shownLines; hidden > 0 {
		a.note("  (%d lines above these)", hidden)
		lines = lines[hidden:]
	}
	for _, line := range lines {
		a.note("  | %s", line)
	}
	if e.Failed {
		a.note("  failed")
	}
}

func linesOf(text string) []string {
	return strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}
