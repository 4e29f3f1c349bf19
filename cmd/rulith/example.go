package main

import "github.com/spf13/cobra"

func (a *app) exampleCommand() *cobra.Command { return &cobra.Command{Use: "example"} }
