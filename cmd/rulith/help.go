package main

import (
	"slices"

	"github.com/spf13/cobra"
)

const firstSteps = `  rulith install
  rulith project open ~/src/app
  rulith exec --project ~/src/app -- make test
  rulith status`

// arrangeHelp sorts the commands by what they are for, and holds those that cobra adds to
// the standard of the rest. Root must have its output already, since completion keeps it.
func arrangeHelp(root *cobra.Command) {
	root.Example = firstSteps
	for _, topic := range []struct {
		title    string
		commands []string
	}{
		{"Work:", []string{"example", "exec", "mcp", "project", "task", "tool"}},
		{"Settings:", []string{"agent", "config", "isolation", "sign-out"}},
		{"The service:", []string{"doctor", "logs", "open", "service", "start", "status"}},
		{"Installs and releases:", []string{"install", "release", "rollback", "trust", "uninstall", "upgrade", "verify"}},
	} {
		root.AddGroup(&cobra.Group{ID: topic.title, Title: topic.title})
		for _, cmd := range root.Commands() {
			if slices.Contains(topic.commands, cmd.Name()) {
				cmd.GroupID = topic.title
			}
		}
	}

	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	for _, shell := range completion.Commands() {
		shell.Example = "  " + loadCompletion(shell.Name())
	}
	onlyHolds(completion, completion.Commands())
	explainCounts(root)

	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  rulith help project open"
	help.Args = func(_ *cobra.Command, args []string) error {
		topic, rest, err := root.Find(args)
		if err != nil || !topic.HasSubCommands() {
			return err
		}
		return knownCommand(topic, rest)
	}
}

func loadCompletion(shell string) string {
	script := "rulith completion " + shell
	switch shell {
	case "fish":
		return script + " | source"
	case "powershell":
		return script + " | Out-String | Invoke-Expression"
	}
	return "source <(" + script + ")"
}
