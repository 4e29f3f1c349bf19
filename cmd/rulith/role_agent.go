package main

import "github.com/spf13/cobra"

func (a *app) agentRoleCommand() *cobra.Command { return a.builtInRole("agent", nil) }
