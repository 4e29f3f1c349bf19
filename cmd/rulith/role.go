package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

// roleCommand is what the built-in release starts. People have no use for it.
func (a *app) roleCommand() *cobra.Command {
	cmd := group("role", "Be a built-in role, for the supervisor", a.workerRoleCommand(), a.agentRoleCommand())
	cmd.Hidden = true
	return cmd
}

func (a *app) builtInRole(name string, serve func(ctx context.Context, l folders.Layout, agent, version string) error) *cobra.Command {
	return &cobra.Command{
		Use:  name,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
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
}
