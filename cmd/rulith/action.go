package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
)

// action is what a command does with this account's folders.
type action func(ctx context.Context, l folders.Layout, args []string) error

// withLayout runs act once find, which is a.layout or a.agentLayout, has given the folders.
func withLayout(find func() (folders.Layout, error), act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := find()
		if err != nil {
			return err
		}
		return act(cmd.Context(), l, args)
	}
}
