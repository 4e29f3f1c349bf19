package main

import (
	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/runtime/worker"
)

func (a *app) workerRoleCommand() *cobra.Command { return a.builtInRole("worker", worker.Serve) }
