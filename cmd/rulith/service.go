package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/service"
)

func (a *app) serviceCommand() *cobra.Command {
	cmd := group("service", "Start, stop or restart the installed service",
		&cobra.Command{
			Use:   "start",
			Short: "Start the supervisor, and wait for the roles",
			Long: `Start the supervisor, and wait until each role runs or says what it needs.
Where no service was installed, it starts in the background.`,
			Example: "  rulith service start",
			Args:    cobra.NoArgs,
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.startService(cmd.Context(), service.Start) },
		},
		&cobra.Command{
			Use:     "stop",
			Short:   "Let the roles finish, then stop the supervisor",
			Example: "  rulith service stop",
			Args:    cobra.NoArgs,
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.stopService(cmd.Context()) },
		},
		&cobra.Command{
			Use:     "restart",
			Short:   "Stop the supervisor, then start it",
			Example: "  rulith service restart",
			Args:    cobra.NoArgs,
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.startService(cmd.Context(), service.Restart) },
		},
	)
	cmd.AddCommand(a.entryCommands()...)
	return cmd
}

func (a *app) startService(ctx context.Context, start func(context.Context, folders.Layout, *installed.Record) (control.Status, error)) error {
	l, err := a.layout()
	if err != nil {
		return err
	}
	record, err := installed.Load(l)
	if err != nil {
		return err
	}
	status, err := start(ctx, l, record)
	if err != nil {
		return err
	}
	if !service.Managed(record) {
		a.note("note: no service runs the supervisor, so it will not survive a reboot")
	}
	return a.report(status, func() { a.printStatus(status) })
}

func (a *app) stopService(ctx context.Context) error {
	l, err := a.layout()
	if err != nil {
		return err
	}
	// A supervisor can be stopped whatever became of the record.
	running := control.Held(l)
	record, err := installed.Load(l)
	switch {
	case err == nil:
		err = service.Stop(ctx, l, record)
	case running || fault.CodeOf(err) != fault.Absent:
		err = control.Stop(ctx, l)
	}
	if err != nil {
		return err
	}
	result := struct {
		Changed bool `json:"changed"`
	}{running}
	return a.report(result, func() {
		if running {
			a.say("stopped the supervisor")
		} else {
			a.say("the supervisor was not running")
		}
	})
}
