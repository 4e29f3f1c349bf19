package main

import (
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// The linker sets these in a release build.
var version, publisher string

// app is what every command shares: the terminal and the flags that they have in common.
type app struct {
	stdin, stdout, stderr *os.File

	json  bool
	yes   bool
	agent string

	// parsed is set once the command line was understood; an error before that is wrong usage.
	parsed bool
	// reported is set once stdout holds a result, so that --json never prints two.
	reported bool
}

func (a *app) rootCommand() *cobra.Command {
	root := group("rulith", "Install, verify and supervise an AI Agent and its Worker",
		a.installCommand(), a.upgradeCommand(), a.rollbackCommand(), a.uninstallCommand(), a.verifyCommand(), a.trustCommand(),
		a.startCommand(), a.serviceCommand(), a.statusCommand(), a.logsCommand(), a.doctorCommand(), a.openCommand(),
		a.agentCommand(), a.signOutCommand(), a.configCommand(), a.projectCommand(), a.isolationCommand(),
		a.execCommand(), a.toolCommand(), a.taskCommand(), a.mcpCommand(), a.exampleCommand(),
		a.releaseCommand(), a.roleCommand(),
	)
	root.Version = programVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.PersistentFlags().BoolVarP(&a.yes, "yes", "y", false, "answer every question with yes")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra checks these only after this hook.
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		a.parsed = true
		return nil
	}
	arrangeHelp(root)
	return root
}

// agentFlag gives cmd and the commands below it --agent.
func (a *app) agentFlag(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().StringVar(&a.agent, "agent", folders.DefaultAgent, "the Agent's `NAME`")
	return cmd
}

// layout is this account's folders, or those of its --system install.
func (a *app) layout() (folders.Layout, error) {
	l, err := folders.Resolve(os.Getenv)
	if err != nil {
		return l, err
	}
	return installed.Locate(l)
}

func programVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-dev"
}
