package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/runtime/agent/model"
)

// resultLimit keeps one talkative command from filling the model's context.
const resultLimit = 64 << 10

// depthLimit is far past any Tool's schema, and well short of the depth at which the Worker hangs up.
const depthLimit = 100

// callAll goes in the model's order, since models ask for a write and the test of it in one turn.
func (r *run) callAll(ctx context.Context, calls []model.Call) (results []model.Result, err error) {
	for _, call := range calls {
		r.events.send(Event{Type: Call, Step: r.step, Tool: call.Name, Arguments: call.Arguments})
		result := model.Result{CallID: call.ID, Text: r.objection(call), Failed: true}
		if result.Text == "" {
			if result.Text, result.Failed, err = r.call(ctx, call); err != nil {
				return nil, err
			}
		}
		// Cleared before it is cut, or half of the key could pass.
		shown := shorten(r.model.Clear(result.Text))
		result.Text = shorten(cmp.Or(result.Text, "(no output)"))
		r.events.send(Event{Type: Result, Step: r.step, Tool: call.Name, Text: shown, Failed: result.Failed})
		results = append(results, result)
	}
	return results, nil
}

// objection tells the model why a call cannot go to the Worker, and is empty if it can.
func (r *run) objection(call model.Call) string {
	switch {
	case r.model.Leaks(call.Name + " " + call.Arguments):
		return "refused: the call holds the model key"
	case !slices.Contains(r.names, call.Name):
		return fmt.Sprintf("there is no tool named %q; the tools are %s", call.Name, strings.Join(r.names, ", "))
	case !model.IsObject(call.Arguments):
		return "the arguments must be one valid JSON object, and were: " + call.Arguments
	case tooDeep(call.Arguments):
		return fmt.Sprintf("the arguments may be nested at most %d deep", depthLimit)
	}
	return ""
}

func tooDeep(arguments string) bool {
	tokens := json.NewDecoder(strings.NewReader(arguments))
	tokens.UseNumber() // or a number past float64 would end the count
	for depth := 0; depth <= depthLimit; {
		switch token, err := tokens.Token(); {
		case err != nil:
			return false
		case token == json.Delim('{'), token == json.Delim('['):
			depth++
		case token == json.Delim('}'), token == json.Delim(']'):
			depth--
		}
	}
	return true
}

// call fails only if the Worker cannot be heard. Whatever it answers is for the model.
func (r *run) call(ctx context.Context, call model.Call) (text string, failed bool, err error) {
	params := &mcp.CallToolParams{Name: call.Name, Arguments: json.RawMessage(call.Arguments)}
	params.SetProgressToken(r.follow(&Event{Type: Progress, Step: r.step, Tool: call.Name}))
	result, err := r.session.CallTool(ctx, params)
	r.follow(nil)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && !errors.Is(err, mcp.ErrConnectionClosed) {
		return refusal.Message, true, nil
	}
	if err != nil {
		return "", false, err
	}
	var parts []string
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			parts = append(parts, part.Text)
		}
	}
	return strings.Join(parts, "\n"), result.IsError, nil
}

// follow says whose progress to pass on, and returns the token that marks it.
func (r *run) follow(call *Event) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls++
	r.running = call
	return fmt.Sprint(r.calls)
}

// progress drops news that its call's result has overtaken.
func (r *run) progress(_ context.Context, news *mcp.ProgressNotificationClientRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running != nil && news.Params.ProgressToken == fmt.Sprint(r.calls) && news.Params.Message != "" {
		event := *r.running
		event.Text = news.Params.Message
		r.events.send(event)
	}
}

// shorten keeps both ends, since a build says what it does first and why it failed last.
func shorten(text string) string {
	if len(text) <= resultLimit {
		return text
	}
	head, tail := text[:resultLimit/2], text[len(text)-resultLimit/2:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-resultLimit, tail), "")
}
