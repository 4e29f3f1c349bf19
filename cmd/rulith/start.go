package main

import (
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/supervisor"
)

func (a *app) startCommand() *cobra.Command {
	var role string
	var underLaunchd bool
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Run the supervisor in the foreground",
		Long: `Verify the release, protect the credentials, then run each Agent's roles and keep
them running. This is what the service runs; it also works as a container's PID 1.

Ctrl-C or SIGTERM lets the roles finish their work. A second one kills them.`,
		Example: "  rulith start\n  rulith start --role worker",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			defer func() {
				if err != nil && underLaunchd && !osservice.Restarts(int(fault.CodeOf(err))) {
					a.printError(fault.From(err))
					err = nil
				}
			}()
			// A panic would exit 2, which tells the service manager not to try again.
			debug.SetTraceback("crash")
			if err := protect.ForbidCoreDumps(); err != nil {
				return err
			}
			if code, wasInit := proctree.ServeAsInit(); wasInit {
				return exitStatus(code)
			}
			o := supervisor.Options{Env: os.Environ(), Console: a.stdout, Hurry: secondSignal()}
			if a.json {
				o.Console = a.stderr
			}
			// Anything but a terminal may be a journal or a log.
			if isTerminal(a.stdout) && !a.json {
				o.Announce = func(address string) { a.say("The page is at %s", address) }
			}
			// A reader of the console that goes away must not take the roles along.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

			if o.Roles, err = supervisor.ParseRoles(role); err != nil {
				return err
			}
			if o.Layout, err = a.layout(); err != nil {
				return err
			}
			return supervisor.Run(cmd.Context(), o)
		},
	}
	cmd.Flags().StringVar(&role, "role", "", "run only this `ROLE`: agent, worker or agent+worker")
	cmd.Flags().BoolVar(&underLaunchd, osservice.LaunchdFlag, false, "exit 0 after a refusal, so that launchd does not try again")
	cmd.Flags().Lookup(osservice.LaunchdFlag).Hidden = true
	return cmd
}

// secondSignal closes once the user has twice asked this process to stop.
func secondSignal() <-chan struct{} {
	signals, second := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		<-signals
		close(second)
	}()
	return second
}
