package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/supervisor"
	"github.com/rulith-dev/rulith/supervisor/diagnosis"
)

func (a *app) doctorCommand() *cobra.Command {
	var fix bool
	var archive string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this computer is safe and working",
		Long: `Check the release, the credential folders, isolation, the service and each role,
and say how to mend what is wrong. Exits 1 if a check fails. It works while the
supervisor is down.`,
		Example: "  rulith doctor\n  rulith doctor --fix\n  rulith doctor --report report.tar.gz",
		Args:    cobra.NoArgs,
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, _ []string) error {
			report, err := diagnosis.Run(ctx, l, fix)
			if err != nil {
				return err
			}
			if err := a.report(report, func() { a.printDiagnosis(report) }); err != nil {
				return err
			}
			if archive != "" {
				bug := diagnosis.BugReport{Layout: l, Version: programVersion(), LogName: supervisor.LogName, Report: report}
				if err := bug.Write(ctx, archive); err != nil {
					return err
				}
				a.note("Wrote %s, a %s archive. It holds no setting's value, but does name your folders.", archive, diagnosis.ArchiveKind(archive))
			}
			if !report.OK {
				return exitStatus(fault.Failed)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "first mend what is safe to mend")
	cmd.Flags().StringVar(&archive, "report", "", "also write an archive for a bug report, with no secret in it: a zip if `FILE` ends in .zip, else a .tar.gz")
	return cmd
}

func (a *app) printDiagnosis(report diagnosis.Report) {
	for _, line := range report.Mended {
		a.say("mended %s", line)
	}
	for _, c := range report.Checks {
		colour := map[check.Status]string{check.OK: green, check.Warn: yellow, check.Fail: red}[c.Status]
		fmt.Fprintf(a.stdout, "%s  %-11s  %s\n", paint(a.stdout, colour, fmt.Sprintf("%-4s", c.Status)), c.ID, printable.Line(c.Detail))
		if c.Fix != "" {
			a.say("%19shint: %s", "", c.Fix)
		}
	}
}
