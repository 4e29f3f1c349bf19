package main

import "github.com/spf13/cobra"

func (a *app) workerRoleCommand() *cobra.Command { return a.builtInRole("worker", nil) }
