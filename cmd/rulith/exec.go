package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/command"
	"github.com/rulith-dev/rulith/runtime/project"
)

// As timeout(1) and the shells have them.
const (
	timedOut    exitStatus = 124
	interrupted exitStatus = 130
)

func (a *app) execCommand() *cobra.Command {
	r := command.Request{Env: os.Environ(), Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr}
	cmd := &cobra.Command{
		Use:   "exec [--project DIR] [--timeout D] -- COMMAND...",
		Short: "Run a command as a model's would be run",
		Long: `Run a command as a model's would be run: isolated, in the open project that holds
the current folder. It exits with the command's own code, or 124 after the
timeout, 126 if it was refused, and 127 if there is no such program.`,
		Example: "  rulith exec -- npm test\n  rulith exec --project ~/src/app --timeout 10m -- make\n  rulith exec -- sh -c 'make 2>&1 | tail'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if r.Timeout < 0 {
				return fault.New(fault.Usage, "the timeout cannot be negative").Hint("give one such as 30s or 10m")
			}
			l, err := a.agentLayout()
			if err != nil {
				return err
			}
			r.Agent, r.Args = a.agent, args
			if r.Project, r.Dir, err = choosePlace(l, a.agent, r.Project); err != nil {
				return err
			}
			result, err := command.Run(cmd.Context(), l, r)
			for _, finding := range result.SetAside {
				a.note("rulith: warning: %s", finding)
			}
			if fault.CodeOf(err) == fault.NotFound && strings.Contains(args[0], " ") {
				return fault.From(err).Hint("no shell reads the command: give each word as an argument of its own, or start a shell yourself")
			}
			if err != nil {
				return err
			}
			return a.execStatus(result)
		},
	}
	// What follows COMMAND is the command's, so the usage line must not end in [flags].
	cmd.DisableFlagsInUseLine = true
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&r.Project, "project", "", "run in the open project `DIR`")
	cmd.Flags().DurationVar(&r.Timeout, "timeout", 0, "end the command after this long, such as 30s")
	return a.agentFlag(cmd)
}

func choosePlace(l folders.Layout, agent, named string) (root, dir string, err error) {
	cwd, _ := os.Getwd()
	if root, dir, err = project.Choose(l, agent, named, cwd); err == nil {
		return root, dir, nil
	}
	if _, absent := installed.Load(l); fault.CodeOf(absent) == fault.Absent {
		return "", "", absent
	}
	return "", "", fault.New(fault.Refused, "the command was refused: %w", err)
}

func (a *app) execStatus(result command.Result) error {
	switch {
	case errors.Is(result.Cut, command.ErrTimeout):
		a.note("rulith: the command was ended, because %v; --timeout sets it", result.Cut)
		return timedOut
	case errors.Is(result.Cut, command.ErrAccessEnded):
		a.note("rulith: the command was ended, because %v", result.Cut)
	case result.Cut != nil:
		return interrupted
	}
	return exitStatus(result.Code)
}
