package main

import "github.com/spf13/cobra"

func (a *app) toolCommand() *cobra.Command { return &cobra.Command{Use: "tool"} }
