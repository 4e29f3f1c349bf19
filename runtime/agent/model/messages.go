package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// defaultMaxTokens is for Messages, which demands a limit.
const defaultMaxTokens = 8192

// messages is Anthropic's Messages API.
type messages struct{}

func (messages) authorize(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

func (messages) request(c *Conversation) json.RawMessage {
	type tool struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		InputSchema json.RawMessage `json:"input_schema"`
	}
	request := struct {
		Model     string            `json:"model"`
		MaxTokens int               `json:"max_tokens"`
		System    string            `json:"system"`
		Messages  []json.RawMessage `json:"messages"`
		Tools     []tool            `json:"tools,omitempty"`
	}{Model: c.endpoint.name, MaxTokens: cmp.Or(c.endpoint.maxTokens, defaultMaxTokens), System: c.system, Messages: c.history}
	for _, t := range c.tools {
		request.Tools = append(request.Tools, tool{t.Name, t.Description, t.Schema})
	}
	return encode(request)
}

func (messages) reply(body []byte) (Reply, error) {
	var response struct {
		Content    []json.RawMessage `json:"content"`
		StopReason string            `json:"stop_reason"`
	}
	if err := json.Unmarshal(body, &response); err != nil {
		return Reply{}, err
	}
	if response.Content == nil {
		return Reply{}, errors.New("the reply has no content")
	}
	reply := Reply{stop: response.StopReason}
	var text strings.Builder
	// Blocks go back as they came: thinking is signed, and new kinds keep appearing.
	var kept []json.RawMessage
	for _, raw := range response.Content {
		var block struct {
			Type, Text, ID, Name string
			Input                json.RawMessage
		}
		if err := json.Unmarshal(raw, &block); err != nil {
			return Reply{}, err
		}
		switch block.Type {
		case "text":
			if text.WriteString(block.Text); strings.TrimSpace(block.Text) == "" {
				continue // a request may not hold a blank one
			}
		case "tool_use":
			reply.Calls = append(reply.Calls, Call{block.ID, block.Name, cmp.Or(string(block.Input), "{}")})
			if !IsObject(string(block.Input)) { // nor input that is no object
				raw = encode(toolUse{Type: block.Type, ID: block.ID, Name: block.Name})
			}
		}
		kept = append(kept, raw)
	}
	reply.Text, reply.turn = text.String(), encode(message[[]json.RawMessage]{"assistant", kept})
	return reply, nil
}

type toolUse struct {
	Type  string   `json:"type"`
	ID    string   `json:"id"`
	Name  string   `json:"name"`
	Input struct{} `json:"input"`
}

// results puts them all in one message, as the API requires of parallel calls.
func (messages) results(results []Result) []json.RawMessage {
	type block struct {
		Type    string `json:"type"`
		CallID  string `json:"tool_use_id"`
		Content string `json:"content"`
		IsError bool   `json:"is_error,omitempty"`
	}
	var blocks []block
	for _, r := range results {
		blocks = append(blocks, block{"tool_result", r.CallID, r.Text, r.Failed})
	}
	return []json.RawMessage{encode(message[[]block]{"user", blocks})}
}
