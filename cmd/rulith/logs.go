package main

import (
	"encoding/json"
	"time"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/supervisor"
)

func (a *app) logsCommand() *cobra.Command {
	var (
		follow      bool
		count       int
		agent, role string
	)
	cmd := &cobra.Command{
		Use:   "logs",
		Short: "Show what the supervisor and the roles have said",
		Long: `Show the end of the log, cleared of every known secret. This works while the
supervisor is down. With --json each entry is one object on a line of its own.`,
		Example: "  rulith logs -f\n  rulith logs -n 20 --role worker",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if count < 0 {
				return fault.New(fault.Usage, "--lines is %d, and cannot be negative", count).Hint("give a number such as `--lines 200`")
			}
			keep, err := supervisor.LogFilter(agent, role)
			if err != nil {
				return err
			}
			l, err := a.layout()
			if err != nil {
				return err
			}
			if follow {
				return logfile.Follow(cmd.Context(), l.Logs(), supervisor.LogName, count, keep, a.printEntry)
			}
			entries, err := logfile.Tail(l.Logs(), supervisor.LogName, count, keep)
			for _, entry := range entries {
				a.printEntry(entry)
			}
			if err == nil && len(entries) == 0 && count > 0 {
				a.note("no such entries in %s", l.Logs())
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new entries")
	cmd.Flags().IntVarP(&count, "lines", "n", 200, "show the last `N` entries")
	cmd.Flags().StringVar(&agent, "agent", "", "only the Agent of this `NAME`")
	cmd.Flags().StringVar(&role, "role", "", "only this `ROLE`: agent, worker or supervisor")
	return cmd
}

func (a *app) printEntry(e logfile.Entry) {
	if a.json {
		a.reported = true
		_ = json.NewEncoder(a.stdout).Encode(e)
		return
	}
	a.say("%s %s: %s", e.Time.Local().Format(time.DateTime), e.Source, e.Text)
}
