package main

import "github.com/spf13/cobra"

func (a *app) releaseCommand() *cobra.Command { return &cobra.Command{Use: "release"} }
