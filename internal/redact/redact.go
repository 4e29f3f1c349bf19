// Package redact knows what a credential looks like, and takes the ones that it
// has been told of out of text.
//
// It guards against accidents, such as a child that prints its settings or a
// failed request. So it also finds a secret that was escaped for a URL or for
// JSON, or encoded in base64. It cannot stop a program that hides one on purpose.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret stood.
const Mark = "[redacted]"

const (
	// A value such as "1" or "on" occurs in ordinary text, where blanking it
	// would ruin the text and give the value away.
	minSecret = 4
	// minPart is the same bound for a piece of a secret: one of its lines, or
	// the part of its base64 that does not depend on what surrounds it.
	minPart = 6
)

// Secrets is a set of values to keep out of text. It is safe for concurrent
// use. The zero value is an empty set, and so is nil to those who only read it.
type Secrets struct {
	mu    sync.RWMutex
	forms map[string][]string
}

// Add records secrets. Values of fewer than four bytes are ignored.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forms == nil {
		s.forms = map[string][]string{}
	}
	for _, value := range values {
		if s.forms[value] == nil {
			s.forms[value] = spellings(value)
		}
	}
}

// AddFrom records the values of those NAME=VALUE entries that are shaped like credentials.
func (s *Secrets) AddFrom(env []string) {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); IsSecret(name, value) {
			s.Add(value)
		}
	}
}

// Forget drops secrets that open nothing any more, such as the one-time key of
// a process whose output has ended, so that the set does not grow for ever.
func (s *Secrets) Forget(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		delete(s.forms, value)
	}
}

// Clear replaces each secret in text with Mark.
func (s *Secrets) Clear(text string) string { return s.Cut(text, len(text)) }

// Cut is Clear for the first n bytes of text. A secret that begins among them
// is replaced too, provided that text goes on for Longest bytes or to its end.
func (s *Secrets) Cut(text string, n int) string {
	n = min(n, len(text))
	hidden := s.find(text)
	if hidden == nil {
		return text[:n]
	}
	var b strings.Builder
	for i := range n {
		switch {
		case !hidden[i]:
			b.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			b.WriteString(Mark)
		}
	}
	return b.String()
}

// Longest is the most bytes that one secret can take up in a text.
func (s *Secrets) Longest() int {
	longest := 0
	s.eachForm(func(form string) { longest = max(longest, len(form)) })
	return longest
}

// find flags each byte of text that belongs to a secret, and is nil if none does.
// Replacing one secret after another would leave pieces of those that overlap.
func (s *Secrets) find(text string) (hidden []bool) {
	s.eachForm(func(form string) {
		for from, done := 0, 0; ; from++ {
			i := strings.Index(text[from:], form)
			if i < 0 {
				return
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			from += i
			for done = max(done, from); done < from+len(form); done++ {
				hidden[done] = true
			}
		}
	})
	return hidden
}

func (s *Secrets) eachForm(visit func(string)) {
	if s == nil {
		return
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, forms := range s.forms {
		for _, form := range forms {
			visit(form)
		}
	}
}

// spellings lists the ways in which a program is likely to print value.
func spellings(value string) []string {
	wholes := []string{value, strings.TrimSpace(value)}
	for _, password := range URLPasswords(value) {
		wholes = append(wholes, password)
		if plain, err := url.PathUnescape(password); err == nil {
			wholes = append(wholes, plain)
		}
	}
	var forms []string
	for _, whole := range wholes {
		if len(strings.TrimSpace(whole)) >= minSecret {
			forms = append(forms, escapes(whole)...)
			forms = append(forms, base64Forms(whole)...)
		}
	}
	// Logs are cleared a line at a time.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= minPart {
			forms = append(forms, line)
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func escapes(value string) []string {
	query := url.QueryEscape(value)
	// JavaScript's encodeURIComponent leaves a few more characters alone.
	component := strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(query)
	return []string{value, query, component, url.PathEscape(value), inJSON(value, true), inJSON(value, false)}
}

func inJSON(value string, escapeHTML bool) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // every string can be encoded
	return b.String()[1 : b.Len()-len("\"\n")]
}

// base64Forms covers value alone, and at each of the three offsets that it can
// have within a longer text, as in the "user:password" of Basic authentication.
func base64Forms(value string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			firstBit, endBit := 8*offset, 8*(offset+len(value))
			if core := encoded[(firstBit+5)/6 : endBit/6]; len(core) >= minPart {
				forms = append(forms, core)
			}
		}
	}
	return forms
}
