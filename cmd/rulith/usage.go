package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
)

// group is a command that only holds others. Cobra alone would answer a
// mistyped one with help and exit 0.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(commands...)
	onlyHolds(cmd, commands)
	return cmd
}

func onlyHolds(cmd *cobra.Command, commands []*cobra.Command) {
	cmd.SuggestionsMinimumDistance = 2
	cmd.Args = knownCommand
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	var examples []string
	for _, sub := range commands {
		if first := firstExample(sub); first != "" {
			examples = append(examples, "  "+first)
		}
	}
	cmd.Example = strings.Join(examples, "\n")
}

// knownCommand judges the words that are left once cobra has followed all that name a command.
func knownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if meant := guesses(cmd, args[0]); len(meant) > 0 {
		return fmt.Errorf("unknown command %q; did you mean `%s`?", args[0], strings.Join(meant, "` or `"))
	}
	failure := fault.New(fault.Usage, "unknown command %q", args[0])
	if cmd.HasParent() {
		var names []string
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				names = append(names, sub.Name())
			}
		}
		failure.Detail(fmt.Sprintf("`%s` has %s", cmd.CommandPath(), strings.Join(names, ", ")))
	}
	return failure
}

// guesses prefers a command of that very name one level down or up to one that is spelled nearly so.
func guesses(cmd *cobra.Command, word string) (lines []string) {
	if !cmd.HasParent() && cmd.Flags().Lookup(word) != nil {
		return []string{cmd.CommandPath() + " --" + word}
	}
	holders := cmd.Commands()
	if cmd.HasParent() {
		holders = []*cobra.Command{cmd.Parent()}
	}
	for _, holder := range holders {
		for _, sub := range holder.Commands() {
			if sub.Name() == word && sub.IsAvailableCommand() && !holder.Hidden {
				lines = append(lines, sub.CommandPath())
			}
		}
	}
	if len(lines) > 0 {
		return lines
	}
	for _, name := range cmd.SuggestionsFor(word) {
		lines = append(lines, cmd.CommandPath()+" "+name)
	}
	return lines
}

// explainCounts rewords what cobra says of the number of arguments, for cmd and
// all below it. No argument is repeated, since one may be a secret.
func explainCounts(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		explainCounts(sub)
	}
	check := cmd.Args
	if check == nil || cmd.HasSubCommands() {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) == nil {
			return nil
		}
		failure := fault.New(fault.Usage, "an argument is missing")
		for n := range slices.Backward(args) {
			if check(cmd, args[:n]) == nil {
				failure = tooMany(cmd, n, len(args))
				break
			}
		}
		failure.Detail("usage    " + cmd.Parent().CommandPath() + " " + cmd.Use)
		if first := firstExample(cmd); first != "" {
			failure.Detail("example  " + first)
		}
		return failure
	}
}

func tooMany(cmd *cobra.Command, most, given int) *fault.Error {
	if most == 0 {
		return fault.New(fault.Usage, "`%s` takes no arguments", cmd.CommandPath())
	}
	return fault.New(fault.Usage, "too many arguments: %d, where `%s` takes at most %d", given, cmd.CommandPath(), most).
		Hint("put quotes around one that holds spaces")
}

func firstExample(cmd *cobra.Command) string {
	first, _, _ := strings.Cut(cmd.Example, "\n")
	return strings.TrimSpace(first)
}
