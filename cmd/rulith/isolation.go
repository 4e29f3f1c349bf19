package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

func (a *app) isolationCommand() *cobra.Command {
	return a.agentFlag(group("isolation", "Show or turn an Agent's isolation switch",
		a.isolationStatusCommand(), a.isolationOffCommand(), a.isolationOnCommand()))
}

func (a *app) isolationStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Say whether an Agent's commands are isolated",
		Example: "  rulith isolation status\n  rulith isolation status --agent review --json",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			position, err := manage.Isolation(ctx, l, a.agent)
			if err != nil {
				return err
			}
			return a.report(position, func() { a.say("%s", position.Notice()) })
		}),
	}
}

func (a *app) isolationOffCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "off",
		Short:   "Run an Agent's commands without isolation, after a question",
		Long:    "Run an Agent's commands without isolation, after a question.\n" + manage.IsolationOffQuestion().Explanation,
		Example: "  rulith isolation off\n  rulith isolation off --agent review --yes",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			position, err := manage.Isolation(ctx, l, a.agent)
			if err != nil {
				return err
			}
			turn := manage.Turn{Switch: position}
			if position.Isolation == control.IsolationOn {
				if err := a.ask(ctx, manage.IsolationOffQuestion()); err != nil {
					return err
				}
				if turn, err = manage.IsolationOff(ctx, l, a.agent); err != nil {
					return err
				}
			}
			return a.report(turn, func() {
				a.say("%s", turn.Notice())
				if turn.Changed {
					a.say("Its commands can read everything this account can, Rulith's credentials included.")
				}
			})
		}),
	}
}

func (a *app) isolationOnCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "on",
		Short: "Isolate an Agent's commands again, and end what ran without",
		Long: `Isolate an Agent's commands again, and end whatever unisolated commands left
running. Exits 1, with the switch on, if a process could not be stopped.`,
		Example: "  rulith isolation on",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			if _, err := manage.Isolation(ctx, l, a.agent); err != nil {
				return err
			}
			turn, err := manage.IsolationOn(ctx, l, a.agent)
			if turn.Ended == nil {
				return err
			}
			return errors.Join(err, a.report(turn, func() {
				a.say("%s", turn.Notice())
				a.printEnded(*turn.Ended)
			}))
		}),
	}
}
