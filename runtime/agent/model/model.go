// Package model talks to a language model, over OpenAI-compatible chat completions or
// Anthropic Messages, and hides which of the two it is.
//
// The key goes to the configured URL and nowhere else: never over plain http to another
// computer, and never after a redirect. No error holds it, even if the server echoes it.
//
// It uses net/http alone, because a vendor's SDK would add to every start of the binary.
package model

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

// Tool is something that the model may call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Call is the model's wish to use a Tool. Nothing in it has been checked.
type Call struct{ ID, Name, Arguments string }

// Result answers a Call.
type Result struct {
	CallID, Text string
	Failed       bool
}

// Reply is one turn of the model.
type Reply struct {
	Text  string
	Calls []Call
	stop  string          // the API's own word for why the turn ended
	turn  json.RawMessage // the message that stands for this turn in later requests
}

// Paused says that the model has more to say, and needs only to be asked again.
func (r Reply) Paused() bool { return r.stop == "pause_turn" }

// format is what differs between the two APIs.
type format interface {
	authorize(h http.Header, key string)
	request(c *Conversation) json.RawMessage
	reply(body []byte) (Reply, error)
	results([]Result) []json.RawMessage
}

// Conversation is one task's exchange with the model.
type Conversation struct {
	// OnRetry, if set, is told of each failure that is about to be tried again.
	OnRetry func(cause string, wait time.Duration)

	endpoint Endpoint
	format   format
	system   string
	tools    []Tool
	history  []json.RawMessage
}

// Begin prepares a conversation. Nothing is sent before Next.
func (e Endpoint) Begin(system, task string, tools []Tool) *Conversation {
	c := &Conversation{endpoint: e, format: completions{}, system: system, tools: tools}
	if e.messages {
		c.format = messages{}
	}
	c.history = []json.RawMessage{encode(message[string]{"user", task})}
	return c
}

// Next asks for the model's next turn. If the model was cut short or refused, the error comes
// with what it did say, but with no calls: their arguments may be incomplete.
func (c *Conversation) Next(ctx context.Context) (Reply, error) {
	e := c.endpoint
	body, err := c.post(ctx, c.format.request(c))
	if err != nil {
		return Reply{}, err
	}
	reply, err := c.format.reply(body)
	if err != nil {
		return Reply{}, fault.New(fault.Failed, "%s did not answer as a model does: %s", e, e.excerpt(err.Error())).
			Detail(e.excerpt(string(body))).Hint("check the URL; %s changes it", e.setting(URLVariable+" URL"))
	}
	switch reply.stop {
	case "length", "max_tokens":
		return Reply{Text: reply.Text}, fault.New(fault.Failed, "the model's reply was cut off at its token limit").
			Hint("raise it with %s, or give a local server a larger context", e.setting(MaxTokensVariable+" N"))
	case "model_context_window_exceeded":
		return Reply{Text: reply.Text}, fault.New(fault.Failed, "the task has filled the model's context window").Hint("split it into smaller tasks")
	case "refusal", "content_filter":
		return Reply{Text: reply.Text}, fault.New(fault.Failed, "the model refused to go on (%s)", reply.stop).Hint("reword the task")
	case "error", "aborted", "insufficient_system_resource":
		return Reply{Text: reply.Text}, fault.New(fault.Failed, "the model's server broke off its reply (%s)", reply.stop).Hint("try again later")
	}
	c.history = append(c.history, reply.turn)
	return reply, nil
}

// Answer records the results of all the calls of the last reply.
func (c *Conversation) Answer(results []Result) {
	c.history = append(c.history, c.format.results(results)...)
}

type message[Content any] struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}

// encode is for this package's own types, whose raw parts have all been parsed before.
func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
