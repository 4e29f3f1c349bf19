package main

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
)

// roleCommand is what the built-in release starts. People have no use for it.
func (a *app) roleCommand() *cobra.Command {
	cmd := group("role", "Be a built-in role, for the supervisor", a.workerRoleCommand(), a.agentRoleCommand())
	cmd.Hidden = true
	return cmd
}

func (a *app) builtInRole(name string, serve func(ctx context.Context, l folders.Layout, agent, version string) error) *cobra.Command {
	// One line, since status shows no more, and without the argument, which may be a secret.
	refuseArguments := func(*cobra.Command, error) error {
		a.parsed = true
		agent := cmp.Or(os.Getenv("RULITH_AGENT"), folders.DefaultAgent)
		return fault.New(fault.Usage, "the built-in %s takes no arguments; run %s", name, settings.CommandFor(agent, "config unset", name+".args"))
	}
	cmd := &cobra.Command{
		Use:  name,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return refuseArguments(cmd, nil)
			}
			// A panic would exit 2, which tells the supervisor that a Worker's settings are bad.
			debug.SetTraceback("crash")
			if a.agent = os.Getenv("RULITH_AGENT"); a.agent == "" {
				return fault.New(fault.Usage, "only the supervisor starts a role").Hint("run `rulith service start`")
			}
			l, err := a.agentLayout()
			if err != nil {
				return err
			}
			return serve(cmd.Context(), l, a.agent, programVersion())
		},
	}
	cmd.SetFlagErrorFunc(refuseArguments)
	return cmd
}
