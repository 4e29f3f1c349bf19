package main

import "github.com/spf13/cobra"

func (a *app) signOutCommand() *cobra.Command { return &cobra.Command{Use: "signout"} }
