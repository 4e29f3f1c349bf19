package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/supervisor/example"
)

func (a *app) exampleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "example DIR",
		Short: "Set up a verified calculation, with three Tools to try",
		Long: `Set up a verified calculation: read an input file, write its total, check the result.

The Tools are registered under an Agent named example, whose one project is
DIR/data. Nothing is overwritten. ` + "`rulith agent remove example`" + ` takes it away.`,
		Example: "  rulith example calculation\n  rulith tool call --agent example example.read@1",
		Args:    cobra.ExactArgs(1),
		RunE: withLayout(a.layout, func(ctx context.Context, l folders.Layout, args []string) error {
			r, err := example.SetUp(ctx, l, args[0])
			if err != nil {
				return err
			}
			return a.report(r, func() { a.printExample(r) })
		}),
	}
}

func (a *app) printExample(r example.Result) {
	a.say("The example is set up, as Agent %s:", r.Agent)
	a.say("  its input and result   %s", r.Data)
	a.say("  its Adapters           %s", r.Adapters)
	a.say("  for an MCP client      %s", r.Client)
	a.say("`rulith agent remove %s` takes it away, and leaves %s.", r.Agent, r.Dir)
	a.say("Read the input, write its total, and check it:")
	if !r.Running {
		a.say("  rulith service start")
	}
	for _, tool := range r.Tools {
		a.say("  rulith tool call --agent %s %s", r.Agent, tool)
	}
}
