package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

func (a *app) projectCommand() *cobra.Command {
	return a.agentFlag(group("project", "Choose the folders that an Agent's commands may write",
		a.projectOpenCommand(), a.projectListCommand(), a.projectRevokeCommand()))
}

func (a *app) projectOpenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "open DIR",
		Short: "Let an Agent's commands write a folder",
		Long: `Let an Agent's commands write a folder.
One that overlaps Rulith's own folders, or that holds a hidden secret or
something that runs with the credentials, is refused with exit 5.`,
		Example: "  rulith project open ~/code/shop\n  rulith project open . --agent review",
		Args:    cobra.ExactArgs(1),
		RunE: withLayout(a.agentLayout, func(ctx context.Context, l folders.Layout, args []string) error {
			stop := a.watchLabels("Labelling", args[0], true)
			opened, err := manage.OpenProject(ctx, l, a.agent, args[0])
			stop()
			if err != nil {
				return err
			}
			return a.report(opened, func() {
				if opened.Changed {
					a.say("Opened %s for Agent %s.", opened.Path, opened.Agent)
				} else {
					a.say("%s is already open for Agent %s. Nothing changed.", opened.Path, opened.Agent)
				}
			})
		}),
	}
}

func (a *app) projectListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Print an Agent's projects",
		Example: "  rulith project list",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.agentLayout, func(_ context.Context, l folders.Layout, _ []string) error {
			projects, err := project.List(l, a.agent)
			if err != nil {
				return err
			}
			result := struct {
				Agent    string            `json:"agent"`
				Projects []project.Project `json:"projects"`
			}{a.agent, projects}
			return a.report(result, func() {
				if len(projects) == 0 {
					a.say("Agent %s has no open project.", a.agent)
				}
				for _, p := range projects {
					switch {
					case p.Trouble() != "":
						a.say("%s  (%s: it %s; revoke it by this name)", p.Path, p.State, p.Trouble())
					case len(p.SharedWith) > 0:
						a.say("%s  (shared with %s)", p.Path, strings.Join(p.SharedWith, ", "))
					default:
						a.say("%s", p.Path)
					}
				}
			})
		}),
	}
}

func (a *app) projectRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke DIR",
		Short:   "Take a folder back, and end the commands that use it",
		Example: "  rulith project revoke ~/code/shop",
		Args:    cobra.ExactArgs(1),
		RunE: withLayout(a.agentLayout, func(ctx context.Context, l folders.Layout, args []string) error {
			stop := a.watchLabels("Restoring labels", args[0], false)
			w, err := manage.RevokeProject(ctx, l, a.agent, args[0])
			stop()
			return a.reportUnless(err, w, func() { a.printWithdrawal(w) })
		}),
	}
}

// watchLabels shows how far Windows has got with a large tree.
func (a *app) watchLabels(doing, dir string, writable bool) (stop func()) {
	report, done := a.bar(doing, false)
	stopWatching := grant.Watch(dir, writable, report)
	return func() {
		stopWatching()
		done()
	}
}
