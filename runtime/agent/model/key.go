package model

import (
	"strings"

	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/settings"
)

// Clear takes the key, and any secret of the URL, out of text.
func (e Endpoint) Clear(text string) string { return e.secrets.Clear(text) }

// Leaks says whether text holds one of them. A short one is taken for a local server's
// placeholder, such as "none", which honest text may hold too.
func (e Endpoint) Leaks(text string) bool { return e.longSecrets.Clear(text) != text }

// excerpt is the start of the server's text, on one line and without the key.
func (e Endpoint) excerpt(text string) string {
	short := e.secrets.Cut(text, min(len(text), excerptLimit))
	if len(text) > excerptLimit {
		short += "…"
	}
	return strings.ToValidUTF8(strings.Join(strings.Fields(short), " "), "")
}

func secretsOf(key, address string) (all, long *redact.Secrets) {
	all, long = new(redact.Secrets), new(redact.Secrets)
	for _, secret := range append(settings.SecretsOf(URLVariable, address), key) {
		if all.Add(secret); len(secret) >= 12 {
			long.Add(secret)
		}
	}
	return all, long
}
