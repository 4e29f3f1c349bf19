package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// completions is OpenAI's chat completions, as it and its many imitators speak it.
type completions struct{}

func (completions) authorize(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func (completions) request(c *Conversation) json.RawMessage {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	type tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	request := struct {
		Model               string            `json:"model"`
		Messages            []json.RawMessage `json:"messages"`
		Tools               []tool            `json:"tools,omitempty"`
		MaxTokens           int               `json:"max_tokens,omitempty"`
		MaxCompletionTokens int               `json:"max_completion_tokens,omitempty"`
	}{
		Model:    c.endpoint.name,
		Messages: slices.Concat([]json.RawMessage{encode(message[string]{"system", c.system})}, c.history),
	}
	// OpenAI's reasoning models reject the older name, and many other servers know no other.
	if host := strings.ToLower(c.endpoint.url.Hostname()); strings.HasSuffix(host, ".openai.com") || strings.HasSuffix(host, ".openai.azure.com") {
		request.MaxCompletionTokens = c.endpoint.maxTokens
	} else {
		request.MaxTokens = c.endpoint.maxTokens
	}
	for _, t := range c.tools {
		request.Tools = append(request.Tools, tool{"function", function{t.Name, t.Description, t.Schema}})
	}
	return encode(request)
}

// assistantTurn keeps the fields in which servers hand out reasoning that they want back.
type assistantTurn struct {
	Role             string          `json:"role"`
	Content          json.RawMessage `json:"content"`
	Refusal          string          `json:"refusal,omitempty"`
	ReasoningContent json.RawMessage `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"function"`
		ExtraContent json.RawMessage `json:"extra_content,omitempty"`
	} `json:"tool_calls,omitempty"`
}

func (completions) reply(body []byte) (Reply, error) {
	var response struct {
		Choices []struct {
			Message      *assistantTurn `json:"message"`
			FinishReason string         `json:"finish_reason"`
		} `json:"choices"`
	}
	if err := json.Unmarshal(body, &response); err != nil {
		return Reply{}, err
	}
	if len(response.Choices) == 0 || response.Choices[0].Message == nil {
		return Reply{}, errors.New("the reply has no choice with a message")
	}
	turn := response.Choices[0].Message
	reply := Reply{Text: textOf(turn.Content), stop: response.Choices[0].FinishReason}
	if turn.Refusal != "" {
		reply.Text, reply.stop = turn.Refusal, "refusal"
	}
	for i := range turn.ToolCalls {
		call := &turn.ToolCalls[i]
		// The API has a string of JSON here; some servers send the object itself.
		var arguments string
		if json.Unmarshal(call.Function.Arguments, &arguments) != nil {
			arguments = string(call.Function.Arguments)
		}
		arguments = cmp.Or(strings.TrimSpace(arguments), "{}")
		call.ID, call.Type = cmp.Or(call.ID, "call_"+rand.Text()), "function"
		reply.Calls = append(reply.Calls, Call{call.ID, call.Function.Name, arguments})
		// Servers parse the history too, and reject a request that repeats a broken call.
		if !IsObject(arguments) {
			arguments = "{}"
		}
		call.Function.Name, call.Function.Arguments = cmp.Or(call.Function.Name, "unnamed"), encode(arguments)
	}
	turn.Role = "assistant"
	reply.turn = encode(turn)
	return reply, nil
}

func (completions) results(results []Result) []json.RawMessage {
	type toolMessage struct {
		message[string]
		CallID string `json:"tool_call_id"`
	}
	var out []json.RawMessage
	for _, r := range results {
		if r.Failed { // this API has no field for it
			r.Text = "error: " + r.Text
		}
		out = append(out, encode(toolMessage{message[string]{"tool", r.Text}, r.CallID}))
	}
	return out
}

// textOf reads content that is a string, a list of parts, or null.
func textOf(content json.RawMessage) string {
	var text string
	if json.Unmarshal(content, &text) == nil {
		return text
	}
	var parts []struct{ Type, Text string }
	_ = json.Unmarshal(content, &parts)
	var all strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			all.WriteString(part.Text)
		}
	}
	return all.String()
}

// IsObject says whether a call's arguments are one JSON object, as they must be.
func IsObject(arguments string) bool {
	return strings.HasPrefix(arguments, "{") && json.Valid([]byte(arguments))
}
