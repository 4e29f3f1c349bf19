package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/command"
	"github.com/rulith-dev/rulith/runtime/gitguard"
	"github.com/rulith-dev/rulith/runtime/worker/audit"
)

// call is one call of a Tool: what was asked, and what the Tool found out on the way.
type call struct {
	request *mcp.CallToolRequest
	folder  string // the caller's

	project              string
	ranCommand, isolated bool
	setAside             []gitguard.Finding
}

// answer runs a Tool and audits it. A Tool may return a result beside its
// error, and the caller then gets both.
func (w *worker) answer(ctx context.Context, t tool, c *call) *mcp.CallToolResult {
	began := time.Now()
	result, err := t.run(ctx, c)
	ended := time.Now()
	entry := audit.Call{
		Time: ended.UTC(), Tool: t.Name, Project: c.project, Isolated: c.isolated, RanCommand: c.ranCommand,
		Outcome: outcome(ctx, err), DurationMs: float64(ended.Sub(began).Microseconds()) / 1000,
	}
	if t.id != "" {
		entry.Tool = t.id
	}
	if err := w.audit.Add(entry); err != nil {
		w.say("%s", oneLine(err))
	}

	if result == nil {
		result = &mcp.CallToolResult{}
	}
	for _, warning := range c.warnings() {
		w.say("%s", warning)
		result.Content = append(result.Content, &mcp.TextContent{Text: "warning: " + warning})
	}
	if err != nil {
		result.IsError = true
		result.Content = append(result.Content, &mcp.TextContent{Text: w.explain(err)})
	}
	return result
}

func (c *call) warnings() (lines []string) {
	for _, finding := range c.setAside {
		lines = append(lines, finding.String())
	}
	return lines
}

// explain is a failure as a caller reads it: the cause, and below it the fix.
func (w *worker) explain(err error) string {
	f := fault.From(err)
	text := f.Cause()
	if len(f.Hints) > 0 {
		text += "\nfix: " + f.Fix()
	}
	return w.secrets.Clear(text)
}

func outcome(ctx context.Context, err error) string {
	switch code := fault.CodeOf(err); {
	case err == nil:
		return audit.OK
	case errors.Is(err, command.ErrTimeout):
		return audit.TimedOut
	case ctx.Err() != nil:
		return audit.Cancelled
	case code == fault.Refused, code == fault.Unprotected:
		return audit.Refused
	}
	return audit.Failed
}

// arguments is the call's JSON object. A client may leave an empty one out.
func (c *call) arguments() ([]byte, error) {
	raw := bytes.TrimSpace(c.request.Params.Arguments)
	if len(raw) == 0 || string(raw) == "null" {
		return []byte("{}"), nil
	}
	if raw[0] != '{' {
		return nil, c.misused("the arguments must be a JSON object")
	}
	return raw, nil
}

// decode fills a struct from the arguments. An unknown one is an error, since
// a misspelt "project" would otherwise send the call to another folder.
func decode[T any](c *call) (args T, err error) {
	raw, err := c.arguments()
	if err != nil {
		return args, err
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&args)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return args, c.misused("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return args, c.misused("%s", strings.Replace(err.Error(), "json: unknown field", "there is no argument", 1))
	}
	return args, nil
}

func (c *call) misused(format string, args ...any) error {
	return fault.New(fault.Usage, format, args...).Hint("call %s again, with the arguments that its input schema describes", c.request.Params.Name)
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
