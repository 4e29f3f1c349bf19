package model

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/loopback"
	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/settings"
)

// The Agent's settings.
const (
	URLVariable       = "RULITH_MODEL_URL"
	NameVariable      = "RULITH_MODEL"
	KeyVariable       = "RULITH_MODEL_KEY"
	MaxTokensVariable = "RULITH_MODEL_MAX_TOKENS"
)

// Endpoint is a model that may be asked. Only Configure makes one.
type Endpoint struct {
	url       *url.URL
	name, key string
	maxTokens int  // 0 leaves it to the API
	messages  bool // Anthropic Messages, and not chat completions
	loopback  bool
	agent     string
	client    *http.Client

	secrets, longSecrets *redact.Secrets
}

// Configure reads an Agent's model settings. Its error has exit 2 and names the commands
// that mend it. It quotes no value, since a key may have been pasted into the wrong one.
func Configure(agent string, getenv func(string) string) (Endpoint, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	e := Endpoint{agent: agent, name: get(NameVariable), key: get(KeyVariable)}
	setURL, setName, setKey := e.setting(URLVariable+" URL"), e.setting(NameVariable+" NAME"), e.setting(KeyVariable)
	refuse := func(summary, fix string) (Endpoint, error) {
		return Endpoint{}, fault.New(fault.Usage, "%s", summary).Hint("run %s", fix)
	}

	switch {
	case get(URLVariable) == "" && e.name == "":
		return refuse("no model is set", setURL+", "+setName+" and, if it is remote, "+setKey)
	case get(URLVariable) == "":
		return refuse(URLVariable+" is not set", setURL)
	}
	u, err := url.Parse(get(URLVariable))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return refuse(URLVariable+" is not an http or https URL, such as http://127.0.0.1:8080/v1", setURL)
	}
	e.url, e.messages = complete(u)
	e.loopback = loopback.IsHost(u.Hostname())

	switch {
	case u.User != nil:
		return refuse(URLVariable+" holds a user name or password", setURL+" without it, and "+setKey)
	case u.Scheme == "http" && !e.loopback:
		return refuse(URLVariable+" is plain http to another computer, which would expose the key", setURL+" with https, or with a tunnel on 127.0.0.1")
	case e.name == "":
		return refuse(NameVariable+" is not set", setName)
	case e.key == "" && !e.loopback:
		return refuse("no model key is set, and only a model on this computer needs none", setKey)
	case strings.ContainsFunc(e.key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return refuse(KeyVariable+" holds a space, a line break or a character outside ASCII", setKey)
	}
	if limit := get(MaxTokensVariable); limit != "" {
		if e.maxTokens, err = strconv.Atoi(limit); err != nil || e.maxTokens < 1 {
			return refuse(MaxTokensVariable+" is not a positive whole number", e.setting(MaxTokensVariable+" N"))
		}
	}
	e.client = newClient(e.loopback)
	e.secrets, e.longSecrets = secretsOf(e.key, get(URLVariable))
	return e, nil
}

// setting is the command that sets one of this Agent's variables.
func (e Endpoint) setting(words string) string {
	return settings.CommandFor(e.agent, "config set agent.env."+words)
}

// complete makes a base URL into the one to post to, and says whether that speaks Messages.
func complete(u *url.URL) (full *url.URL, messages bool) {
	base := *u
	base.Path, base.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	if base.Path == "" {
		base.Path = "/v1"
	}
	switch {
	case strings.HasSuffix(base.Path, "/messages"):
		return &base, true
	case strings.HasSuffix(base.Path, "/chat/completions"):
		return &base, false
	case strings.EqualFold(base.Hostname(), "api.anthropic.com"):
		return base.JoinPath("messages"), true
	}
	return base.JoinPath("chat/completions"), false
}

// String is the URL without its query, which may hold a secret.
func (e Endpoint) String() string { return e.url.Scheme + "://" + e.url.Host + e.url.EscapedPath() }
