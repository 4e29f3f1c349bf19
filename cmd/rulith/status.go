package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func (a *app) statusCommand() *cobra.Command {
	var metrics bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the release, the supervisor and each role",
		Long: `Show the release, the supervisor and each role, with the reason and the fix for
whatever is not running. Exits 3 while the supervisor is down, and says why.`,
		Example: "  rulith status\n  rulith status --json",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			status, down := control.Report(ctx, l)
			if metrics {
				// A collector wants to record that the supervisor is down, not to fail.
				a.sayText(status.Metrics())
				return nil
			}
			if err := a.report(status, func() { a.printStatus(status) }); err != nil {
				return err
			}
			return down
		}),
	}
	cmd.Flags().BoolVar(&metrics, "metrics", false, "print Prometheus metrics instead, and exit 0 even while the supervisor is down")
	return cmd
}

func (a *app) printStatus(status control.Status) {
	if r := status.Release; r.Path != "" {
		a.say("release     %s in %s", r.Version, r.Path)
		if r.Signer != "" {
			a.say("            %s, verified %s", r.Signer, r.VerifiedAt.Local().Format(time.DateTime))
		}
	}
	switch s := status.Supervisor; {
	case s.PID == 0:
		a.warnUnisolated(status)
		return // the error says the rest
	case s.Stopping:
		a.say("supervisor  stopping, pid %d", s.PID)
	default:
		a.say("supervisor  running, pid %d, since %s", s.PID, s.StartedAt.Local().Format(time.DateTime))
	}
	a.printTrouble("            ", status.Supervisor.Trouble)
	a.printRoles(status)
	a.warnUnisolated(status)
}

func (a *app) warnUnisolated(status control.Status) {
	for _, agent := range status.Agents {
		if agent.Isolation == control.IsolationOff {
			fmt.Fprintf(a.stdout, "%s isolation is off for Agent %s, so its commands can read credentials\n",
				paint(a.stdout, yellow, "warning:"), printable.Line(agent.Name))
		}
	}
}

// printRoles lists each Agent's roles, and whatever needs the user's attention.
func (a *app) printRoles(status control.Status) {
	refused, switchedOn := false, false
	for _, agent := range status.Agents {
		refused = refused || agent.CommandsRefused
		switchedOn = switchedOn || agent.Isolation == control.IsolationOn
		a.say("Agent %s, isolation %s", agent.Name, agent.Isolation)
		if agent.RestartPending {
			a.say("  restarts once its running command finishes")
		}
		a.printTrouble("  ", agent.Trouble)
		for _, name := range control.RoleNames() {
			role := agent.Roles[name]
			fmt.Fprintf(a.stdout, "  %-6s  %s%s\n", name,
				paint(a.stdout, stateColour(role.State), printable.Line(string(role.State))), printable.Line(roleFacts(role)))
			if role.Trouble != agent.Trouble {
				a.printTrouble("          ", role.Trouble)
			}
		}
	}
	if refused && status.Sandbox != nil {
		fmt.Fprintln(a.stdout, paint(a.stdout, yellow, "warning:"), "model commands will be refused, because they cannot be isolated")
		a.printTrouble("  ", *status.Sandbox)
	}
	if limit := status.NodeWorker; switchedOn && limit != nil {
		fmt.Fprintln(a.stdout, paint(a.stdout, yellow, "warning:"), printable.Line(limit.Reason))
		a.printTrouble("  ", control.Trouble{Fix: limit.Fix})
	}
}

func (a *app) printTrouble(indent string, t control.Trouble) {
	if t.Reason != "" {
		a.say("%s%s", indent, t.Reason)
	}
	if t.Fix != "" {
		a.say("%shint: %s", indent, t.Fix)
	}
}

func roleFacts(role control.Role) string {
	var facts strings.Builder
	if role.Availability != "" {
		fmt.Fprintf(&facts, ", %s", role.Availability)
	}
	if role.PID != 0 {
		fmt.Fprintf(&facts, ", pid %d", role.PID)
	}
	switch {
	case role.Restarts == 1:
		facts.WriteString(", 1 restart")
	case role.Restarts > 1:
		fmt.Fprintf(&facts, ", %d restarts", role.Restarts)
	}
	switch {
	case role.Recoveries > 0:
		fmt.Fprintf(&facts, " (%d after a crash)", role.Recoveries)
	case role.Restarts > 0:
		facts.WriteString(" (no crash)")
	}
	return facts.String()
}

func stateColour(state control.State) string {
	switch state {
	case control.Running:
		return green
	case control.Blocked, control.Restarting:
		return red
	default:
		return yellow
	}
}
