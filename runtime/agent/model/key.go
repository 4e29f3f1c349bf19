package model

import (
	"strings"

	"github.com/rulith-dev/rulith/internal/redact"
)

// Clear takes the key out of text.
func (e Endpoint) Clear(text string) string { return e.secrets.Clear(text) }

// Leaks says whether text holds the key. A short key is taken for a local server's
// placeholder, such as "none", which honest text may hold too.
func (e Endpoint) Leaks(text string) bool { return len(e.key) >= 12 && e.Clear(text) != text }

// excerpt is the start of the server's text, on one line and without the key.
func (e Endpoint) excerpt(text string) string {
	short := e.secrets.Cut(text, min(len(text), excerptLimit))
	if len(text) > excerptLimit {
		short += "…"
	}
	return strings.ToValidUTF8(strings.Join(strings.Fields(short), " "), "")
}

func secretsOf(key string) *redact.Secrets {
	secrets := new(redact.Secrets)
	secrets.Add(key)
	return secrets
}
