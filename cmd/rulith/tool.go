package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/runtime/worker/link"
	"github.com/rulith-dev/rulith/runtime/worker/toolmanifest"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// maxToolArguments leaves room in one MCP message for the escapes that encoding adds.
const maxToolArguments = 2 << 20

func (a *app) toolCommand() *cobra.Command {
	return a.agentFlag(group("tool", "List and call the built-in Worker's Tools", a.toolListCommand(), a.toolCallCommand()))
}

func (a *app) toolListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the Tools and their arguments",
		Example: "  rulith tool list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, session, err := a.workerSession(cmd.Context())
			if err != nil {
				return err
			}
			defer session.Close()
			tools, err := link.Tools(cmd.Context(), session)
			if err != nil {
				return err
			}
			manifest, err := toolmanifest.Load(l.ToolManifest(a.agent))
			if err != nil {
				a.note("rulith: warning: %s", fault.From(err).Cause())
			}
			result := struct {
				Tools     []*mcp.Tool `json:"tools"`
				NotServed []string    `json:"notServed"`
			}{tools, append([]string{}, manifest.NotServed...)}
			return a.report(result, func() {
				for _, tool := range tools {
					summary, _, _ := strings.Cut(tool.Description, "\n")
					if tool.Title != "" && tool.Title != tool.Name {
						summary = tool.Title + ": " + summary
					}
					a.say("%s", link.Signature(tool))
					a.say("    %s", summary)
				}
				if len(result.NotServed) > 0 {
					a.say("Not served, because they need Rulith Cloud: %s", strings.Join(result.NotServed, ", "))
				}
			})
		},
	}
}

func (a *app) toolCallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "call NAME [JSON]",
		Short: "Call one Tool and print its result",
		Long: `Call one Tool and print its result. JSON is an object of arguments, or - to read
it from standard input. A Tool that fails exits 1, and Ctrl-C cancels the call.`,
		Example: `  rulith tool call run_command '{"command": "make test"}'` + "\n  rulith tool call acme.total@1 - < arguments.json",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			arguments, err := a.toolArguments(ctx, args[1:])
			if err != nil {
				return err
			}
			_, session, err := a.workerSession(ctx)
			if err != nil {
				return err
			}
			defer session.Close()
			result, err := link.Call(ctx, session, args[0], arguments)
			if err != nil && ctx.Err() != nil {
				a.note("rulith: the call was cancelled")
				return interrupted
			}
			if err != nil {
				return err
			}
			if err := a.report(result, func() { a.sayText(link.Text(result)) }); err != nil || !result.IsError {
				return err
			}
			return fault.New(fault.Failed, "the Tool %s failed", args[0])
		},
	}
}

func (a *app) toolArguments(ctx context.Context, given []string) (json.RawMessage, error) {
	if len(given) == 0 {
		return json.RawMessage("{}"), nil
	}
	text := given[0]
	if text == "-" {
		var err error
		if text, err = a.readValue(ctx, "Arguments, as JSON: ", maxToolArguments); err != nil {
			return nil, err
		}
	}
	doc, err := jsondoc.Parse("JSON", []byte(text))
	if err != nil {
		return nil, fault.New(fault.Usage, "the arguments are not one JSON object").Detail(fault.From(err).Details...).
			Hint(`quote it for your shell, as in '{"command": "ls"}', or give - and send it on standard input`)
	}
	return doc.Root.MarshalJSON()
}

func (a *app) workerSession(ctx context.Context) (folders.Layout, *mcp.ClientSession, error) {
	l, err := a.agentLayout()
	if err == nil {
		err = a.workerTrouble(ctx, l)
	}
	if err != nil {
		return l, nil, err
	}
	folder, _ := os.Getwd()
	session, err := link.Connect(ctx, l, a.agent, folder, nil)
	if fault.CodeOf(err) == fault.Absent {
		// A Worker that was starting may have given up meanwhile.
		err = cmp.Or(a.workerTrouble(ctx, l), err)
	}
	return l, session, err
}

// workerTrouble is the supervisor's reason why waiting for the Worker is of no use, or nil.
func (a *app) workerTrouble(ctx context.Context, l folders.Layout) error {
	status, _ := control.Ask(ctx, l) // the link explains a supervisor that is down
	role := status.Role(a.agent, control.WorkerRole)
	if role.State != control.NeedsSetup && role.State != control.Blocked && role.State != control.Stopped {
		return nil
	}
	return fault.New(fault.Absent, "the Worker of Agent %s is not running: %s", a.agent, cmp.Or(role.Reason, string(role.State))).
		Hint("%s", cmp.Or(role.Fix, "run `rulith status` to see why"))
}
