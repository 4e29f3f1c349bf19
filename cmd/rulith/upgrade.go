package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/installer"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/trust"
)

func (a *app) upgradeCommand() *cobra.Command {
	o := installer.Options{Version: programVersion(), Getenv: os.Getenv, Terminal: a.terminal()}
	cmd := &cobra.Command{
		Use:   "upgrade [SOURCE]",
		Short: "Replace the release, and go back if it does not run",
		Long: `Verify a release while the old one runs, let running commands finish, switch, and
watch the roles. If one that was healthy does not stay up, go back and exit 1.

SOURCE is an archive, a folder or an https address. Without it, the place that
the installed release came from is asked again. Without trust flags, the trust
pinned at install decides.`,
		Example: "  rulith upgrade\n  rulith upgrade rulith-1.5.0.tar.gz",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := a.trustFlags(cmd)
	cmd.Flags().BoolVar(&o.AllowDowngrade, "allow-downgrade", false, "accept a lower version")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "list each change, and make none")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			o.Source = args[0]
		}
		if o.Policy, err = flags.policy(); err != nil {
			return err
		}
		return a.runInstaller(cmd.Context(), installer.Upgrade, o)
	}
	return cmd
}

func (a *app) rollbackCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rollback",
		Short:   "Go back to the previous release",
		Long:    "Verify the previous release and switch to it, as an upgrade would. A second rollback comes forward again.",
		Example: "  rulith rollback",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.runInstaller(cmd.Context(), installer.Rollback, installer.Options{Getenv: os.Getenv, Terminal: a.terminal()})
		},
	}
}

func (a *app) runInstaller(ctx context.Context, run func(context.Context, installer.Options) (*installer.Result, error), o installer.Options) (err error) {
	if o.Layout, err = a.layout(); err != nil {
		return err
	}
	if o.Publisher, err = trust.DecodePublisher(publisher); err != nil {
		return err
	}
	result, failure := run(ctx, o)
	if result == nil {
		return failure
	}
	a.printWarnings(result.Warnings)
	if err := a.report(struct {
		*installer.Result
		Error *fault.Error `json:"error,omitempty"`
	}{result, faultOrNil(failure)}, func() { a.printInstall(result, failure == nil) }); err != nil {
		return err
	}
	return failure
}
