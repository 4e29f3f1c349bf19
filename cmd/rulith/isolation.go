package main

import "github.com/spf13/cobra"

func (a *app) isolationCommand() *cobra.Command { return &cobra.Command{Use: "isolation"} }
