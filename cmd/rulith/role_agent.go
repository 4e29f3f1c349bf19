package main

import (
	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/runtime/agent"
)

func (a *app) agentRoleCommand() *cobra.Command { return a.builtInRole("agent", agent.Serve) }
