package main

import (
	"context"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/runtime/worker/link"
)

func (a *app) mcpCommand() *cobra.Command {
	return a.agentFlag(&cobra.Command{
		Use:   "mcp",
		Short: "Serve the Worker's Tools to an MCP client on standard input and output",
		Long: `Serve the Worker's Tools to an MCP client on standard input and output. Commands
run isolated, by default in the open project that holds the current folder.`,
		Example: "  claude mcp add rulith -- rulith mcp\n  codex mcp add rulith -- rulith mcp --agent work",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.reported = true // stdout is the protocol's, even for an error under --json
			l, err := a.agentLayout()
			if err != nil {
				return err
			}
			if isTerminal(a.stdin) {
				a.note("rulith mcp is meant to be started by an MCP client; `rulith tool call` is for people. Ctrl-C ends it.")
			}
			folder, _ := os.Getwd()
			return link.Bridge(cmd.Context(), a.stdin, a.stdout, func(ctx context.Context) (net.Conn, error) {
				if err := a.workerTrouble(ctx, l); err != nil {
					return nil, err
				}
				return link.Dial(ctx, l, a.agent, folder)
			})
		},
	})
}
