package main

import "github.com/spf13/cobra"

func (a *app) projectCommand() *cobra.Command { return &cobra.Command{Use: "project"} }
