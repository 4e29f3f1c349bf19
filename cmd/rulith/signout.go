package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

func (a *app) signOutCommand() *cobra.Command {
	return a.agentFlag(&cobra.Command{
		Use:     "sign-out",
		Short:   "Erase an Agent's credentials, revoke its projects and stop its roles",
		Example: "  rulith sign-out\n  rulith sign-out --agent review --yes",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			question, err := manage.SignOutQuestion(l, a.agent)
			if err == nil {
				err = a.ask(ctx, question)
			}
			if err != nil {
				return err
			}
			s, err := manage.SignOut(ctx, l, a.agent)
			if s.Warning != "" {
				a.note("warning: %s", s.Warning)
			}
			return a.reportUnless(err, s, func() {
				a.printWithdrawal(s.Withdrawal)
				if len(s.Erased) > 0 {
					a.say("Erased %s.", strings.Join(s.Erased, ", "))
				}
				if err == nil {
					a.say("Agent %s is signed out.", s.Agent)
				}
			})
		}),
	})
}
