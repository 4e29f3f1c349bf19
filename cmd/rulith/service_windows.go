package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/supervisor/service"
)

// entryCommands is what Windows starts. People have no use for them.
func (a *app) entryCommands() []*cobra.Command {
	// Cobra would take a start by Explorer, which runs the Run key, for a double click.
	cobra.MousetrapHelpText = ""
	return []*cobra.Command{
		{Use: "logon", Hidden: true, RunE: func(*cobra.Command, []string) error { return osservice.ServeLogon() }},
		{Use: "run", Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error {
			return osservice.Serve(cmd.Context(), func(ctx context.Context) (int, error) {
				l, err := a.layout()
				if err != nil {
					return 0, err
				}
				return service.Host(ctx, l)
			})
		}},
	}
}
