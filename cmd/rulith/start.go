package main

import "github.com/spf13/cobra"

func (a *app) startCommand() *cobra.Command { return &cobra.Command{Use: "start"} }
