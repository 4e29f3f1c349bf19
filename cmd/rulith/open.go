package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/browser"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func (a *app) openCommand() *cobra.Command {
	var printKey, printTicket bool
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Open the local page in your browser",
		Long: `Open the local page in your browser, in a tab that can make changes.

--print gives an address that only reads, and lasts until the supervisor stops.
--ticket gives one that can make changes, and works once, within a minute.`,
		Example: "  rulith open\n  rulith open --print",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			ask := control.PageInvitation
			if printKey {
				ask = control.PageAddress
			}
			address, err := ask(ctx, l)
			if err != nil {
				return err
			}
			if printKey || printTicket {
				return a.report(map[string]string{"url": address}, func() { a.say("%s", address) })
			}
			if err := browser.Open(address); err != nil {
				return fault.New(fault.Failed, "cannot open a browser: %w", err).
					Hint("set BROWSER, or run `rulith open --ticket` and paste the address into one")
			}
			return a.report(map[string]bool{"opened": true}, func() { a.say("Opened the page in your browser.") })
		}),
	}
	cmd.Flags().BoolVar(&printKey, "print", false, "print the address for reading instead")
	cmd.Flags().BoolVar(&printTicket, "ticket", false, "print a single-use address for changes instead")
	cmd.MarkFlagsMutuallyExclusive("print", "ticket")
	return cmd
}
