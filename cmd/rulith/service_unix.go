//go:build unix

package main

import "github.com/spf13/cobra"

// entryCommands is empty: the service manager runs `rulith start`.
func (*app) entryCommands() []*cobra.Command { return nil }
