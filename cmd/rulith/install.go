package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/installer"
	"github.com/rulith-dev/rulith/internal/fault"
)

func (a *app) installCommand() *cobra.Command {
	o := installer.Options{Version: programVersion(), Getenv: os.Getenv, Terminal: a.terminal()}
	var accountPart bool
	cmd := &cobra.Command{
		Use:   "install [SOURCE]",
		Short: "Verify a release, install it and start it as a service",
		Long: `Verify a release, install it and start it as a service.

Without SOURCE, that is the built-in release: this program, as Agent and Worker.
It needs neither Node nor an account. SOURCE is a .tar.gz, a .zip, a folder or an https address.

Running the command again repairs the install, or changes nothing; the source
and the trust may then be left out.`,
		Example: `  rulith install
  rulith install rulith-1.4.0.tar.gz --key publisher.pub
  rulith install rulith-0.19.0.tgz --sha256 HEX --dry-run
  sudo rulith install rulith-1.4.0.tar.gz --key publisher.pub --system`,
		Args: cobra.MaximumNArgs(1),
	}
	trust := a.trustFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.NoService, "no-service", false, "install the files only, and start nothing")
	flags.BoolVar(&o.System, "system", false, "as root or administrator: a boot-time service whose program, releases and trust are root's")
	flags.StringVar(&o.User, "user", "", "with --system, the `NAME` of the account that runs it (default: who ran sudo)")
	flags.StringVar(&o.Node, "node", "", "the `PATH` of the Node program to use")
	flags.BoolVar(&o.AllowDowngrade, "allow-downgrade", false, "accept a lower version than the installed one")
	flags.BoolVar(&o.DryRun, "dry-run", false, "list each change, and make none")
	flags.BoolVar(&accountPart, installer.AccountFlag, false, "")
	flags.Lookup(installer.AccountFlag).Hidden = true

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if accountPart {
			return installer.ServeAccount(cmd.Context(), a.stdin, a.stdout, os.Getenv)
		}
		if len(args) > 0 {
			o.Source = args[0]
		}
		if o.Policy, err = trust.policy(); err != nil {
			return err
		}
		return a.runInstaller(cmd.Context(), installer.Install, o)
	}
	return cmd
}

func (a *app) terminal() installer.Terminal {
	return installer.Terminal{
		Confirm: func(ctx context.Context, q installer.Question) (bool, error) {
			return a.confirm(ctx, q.Text, q.Explanation, q.Yes, q.No)
		},
		Password: func(ctx context.Context, account string) (string, error) {
			return a.readValue(ctx, "Windows password of "+account+", for the service: ", 4<<10)
		},
		Progress: a.progress,
		Note:     func(text string) { a.note("%s", text) },
	}
}

func (a *app) printInstall(r *installer.Result, well bool) {
	name := strings.TrimSpace("Release " + r.Release.Version)
	switch {
	case !r.Changed && !well:
	case !r.Changed:
		a.say("%s, %s, is already installed. Nothing changed.", name, r.Release.Trust)
	case r.DryRun:
		a.say("%s, %s, can be installed. That would:", name, r.Release.Trust)
		a.printChanges(r.Changes)
		return
	default:
		a.say("%s, %s, is installed:", name, r.Release.Trust)
		// Every folder is in a dry run and in the JSON; here they would bury the rest.
		notable := slices.DeleteFunc(slices.Clone(r.Changes), func(c string) bool { return strings.HasPrefix(c, "create ") })
		if len(notable) == 0 {
			notable = r.Changes
		}
		a.printChanges(notable)
	}
	if !well {
		return
	}
	if r.Status != nil {
		a.printRoles(*r.Status)
	}
	for _, step := range r.Next {
		a.say("next: %s", step)
	}
}

func (a *app) printChanges(changes []string) {
	for _, change := range changes {
		a.say("  %s", change)
	}
}

func (a *app) printWarnings(warnings []installer.Warning) {
	for _, w := range warnings {
		a.note("warning: %s", w.Detail)
		if w.Fix != "" {
			a.note("hint: %s", w.Fix)
		}
	}
}

func faultOrNil(err error) *fault.Error {
	if err == nil {
		return nil
	}
	return fault.From(err)
}
