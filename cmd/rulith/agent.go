package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

func (a *app) agentCommand() *cobra.Command {
	return group("agent", "Run several Agents, each with its own credentials and projects",
		a.agentAddCommand(), a.agentListCommand(), a.agentRemoveCommand())
}

func (a *app) agentAddCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "add NAME",
		Short:   "Add an Agent with blank settings",
		Example: "  rulith agent add review",
		Args:    cobra.ExactArgs(1),
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, args []string) error {
			agent, err := manage.AddAgent(ctx, l, args[0])
			if err != nil {
				return err
			}
			return a.report(agent, func() {
				a.say("Added Agent %s.", agent.Name)
				a.say("Give it credentials with `rulith config set KEY --agent %s`,", agent.Name)
				a.say("and a folder with `rulith project open DIR --agent %s`.", agent.Name)
			})
		}),
	}
}

func (a *app) agentListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Print every Agent",
		Example: "  rulith agent list",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			agents, err := manage.Agents(ctx, l)
			if err != nil {
				return err
			}
			return a.report(map[string][]manage.Agent{"agents": agents}, func() { a.printAgentList(agents) })
		}),
	}
}

func (a *app) printAgentList(agents []manage.Agent) {
	width := 0
	for _, agent := range agents {
		width = max(width, len(agent.Name))
	}
	for _, agent := range agents {
		line := fmt.Sprintf("%-*s  isolation %-3s  projects %d", width, agent.Name, agent.Isolation, len(agent.Projects))
		for _, name := range control.RoleNames() {
			if role, runs := agent.Roles[name]; runs {
				line += fmt.Sprintf("  %s %s", name, role.State)
			}
		}
		a.say("%s", line)
		if agent.Reason != "" {
			a.note("warning: %s; %s", agent.Reason, agent.Fix)
		}
	}
}

func (a *app) agentRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Stop an Agent, and erase its settings, tool folder and Adapters",
		Example: "  rulith agent remove review",
		Args:    cobra.ExactArgs(1),
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, args []string) error {
			question, err := manage.RemoveAgentQuestion(l, args[0])
			if err == nil {
				err = a.ask(ctx, question)
			}
			if err != nil {
				return err
			}
			r, err := manage.RemoveAgent(ctx, l, args[0])
			return a.reportUnless(err, r, func() {
				a.printWithdrawal(r.Withdrawal)
				for _, dir := range r.Removed {
					a.say("Erased %s.", dir)
				}
				if err == nil {
					a.say("Agent %s is removed.", r.Agent)
				}
			})
		}),
	}
}
