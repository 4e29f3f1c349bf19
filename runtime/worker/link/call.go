package link

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
)

// Tools is every Tool that the Worker serves.
func Tools(ctx context.Context, session *mcp.ClientSession) ([]*mcp.Tool, error) {
	tools := []*mcp.Tool{}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, fault.New(fault.Failed, "the Worker did not list its Tools: %w", err).Hint("run `rulith logs` to see why")
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// Call calls a Tool by its name or its ID. A Tool that ran and failed is a
// result; one that the Worker does not have is exit 2.
func Call(ctx context.Context, session *mcp.ClientSession, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err == nil || ctx.Err() != nil {
		return result, err
	}
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || refusal.Code != jsonrpc.CodeInvalidParams {
		return nil, fault.New(fault.Failed, "the Worker did not finish the call: %w", err).
			Hint("a change of settings restarts the Worker; `rulith logs` shows what happened")
	}
	failure := fault.New(fault.Usage, "%s", refusal.Message)
	if tools, err := Tools(ctx, session); err == nil {
		names := make([]string, len(tools))
		for i, tool := range tools {
			names[i] = tool.Name
		}
		failure.Detail("the Worker has " + strings.Join(names, ", "))
	}
	return nil, failure.Hint("`rulith tool list` shows each Tool and its arguments")
}

// Text is the text of a result, each part ending its line.
func Text(result *mcp.CallToolResult) string {
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok && part.Text != "" {
			text.WriteString(strings.TrimSuffix(part.Text, "\n") + "\n")
		}
	}
	return text.String()
}

// Signature names a Tool's arguments, the required ones first and the others with a "?".
func Signature(tool *mcp.Tool) string {
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	}
	if text, err := json.Marshal(tool.InputSchema); err != nil || json.Unmarshal(text, &schema) != nil {
		return tool.Name
	}
	names := slices.Clone(schema.Required)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			names = append(names, name+"?")
		}
	}
	return tool.Name + "(" + strings.Join(names, ", ") + ")"
}
