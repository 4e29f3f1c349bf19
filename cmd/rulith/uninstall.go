package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/installer"
	"github.com/rulith-dev/rulith/internal/fault"
)

func (a *app) uninstallCommand() *cobra.Command {
	o := installer.UninstallOptions{Getenv: os.Getenv, Terminal: a.terminal()}
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Stop everything and undo the install",
		Example: `  rulith uninstall
  rulith uninstall --purge --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if o.Layout, err = a.layout(); err != nil {
				return err
			}
			result, failure := installer.Uninstall(cmd.Context(), o)
			if failure != nil && !result.Changed {
				return failure
			}
			a.printWarnings(result.Warnings)
			if err := a.report(struct {
				installer.Removal
				Error *fault.Error `json:"error,omitempty"`
			}{result, faultOrNil(failure)}, func() { a.printUninstall(result, failure == nil) }); err != nil {
				return err
			}
			return failure
		},
	}
	cmd.Flags().BoolVar(&o.Purge, "purge", false, "erase settings, credentials and Adapters too")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "list each change, and make none")
	return cmd
}

func (a *app) printUninstall(r installer.Removal, complete bool) {
	switch {
	case !r.Changed:
		a.say("Rulith is not installed. Nothing changed.")
	case r.DryRun:
		a.say("Uninstalling would:")
	case complete:
		a.say("Rulith is uninstalled:")
	default:
		a.say("Done so far:")
	}
	a.printChanges(r.Changes)
	if len(r.Kept) > 0 {
		a.say("Settings and credentials are kept in %s.", strings.Join(r.Kept, " and "))
		a.say("To erase them, run `rulith uninstall --purge` as the account that owns them.")
		if r.Changed && complete && !r.DryRun {
			a.say("The installed rulith is gone, so use the copy that you downloaded.")
		}
	}
}
