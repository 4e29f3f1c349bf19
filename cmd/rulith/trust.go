package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/installer"
	"github.com/rulith-dev/rulith/internal/folders"
)

func (a *app) trustCommand() *cobra.Command {
	return group("trust", "List and rotate the signers whose releases are accepted",
		a.trustListCommand(), a.trustAddCommand(), a.trustRemoveCommand())
}

func (a *app) trustListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the trusted signers",
		Example: "  rulith trust list",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(_ context.Context, l folders.Layout, _ []string) error {
			signers, err := installer.Signers(l)
			if err != nil {
				return err
			}
			return a.report(map[string][]installer.Signer{"signers": signers}, func() {
				for _, s := range signers {
					line := s.ID + "  " + string(s.Kind)
					if s.Identity != "" {
						line += "  " + s.Identity + " (issuer " + s.Issuer + ")"
					}
					if s.InUse {
						line += "  vouches for the installed release"
					}
					a.say("%s", line)
				}
			})
		}),
	}
}

func (a *app) trustAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add TRUST",
		Short:   "Accept releases of one more signer",
		Example: "  rulith trust add --key new-publisher.pub",
		Args:    cobra.NoArgs,
	}
	flags := newSignerFlags(cmd)
	cmd.MarkFlagsOneRequired("key", "certificate-identity")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		signers, err := flags.signers()
		if err != nil {
			return err
		}
		return a.changeTrust(func(l folders.Layout) (installer.Outcome, error) {
			return installer.AddTrust(cmd.Context(), l, signers[0], a.terminal())
		})
	}
	return cmd
}

func (a *app) trustRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove ID",
		Short:   "Stop accepting a signer, unless the installed release needs it",
		Example: "  rulith trust remove 3f9a1c0e7b5d2a48",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeTrust(func(l folders.Layout) (installer.Outcome, error) {
				return installer.RemoveTrust(cmd.Context(), l, args[0], a.terminal())
			})
		},
	}
}

func (a *app) changeTrust(change func(folders.Layout) (installer.Outcome, error)) error {
	l, err := a.layout()
	if err != nil {
		return err
	}
	outcome, err := change(l)
	if err != nil {
		return err
	}
	a.printWarnings(outcome.Warnings)
	return a.report(outcome, func() {
		if !outcome.Changed {
			a.say("That signer is already trusted. Nothing changed.")
			return
		}
		a.say("Done:")
		a.printChanges(outcome.Changes)
	})
}
