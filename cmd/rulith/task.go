package main

import "github.com/spf13/cobra"

func (a *app) taskCommand() *cobra.Command { return &cobra.Command{Use: "task"} }
