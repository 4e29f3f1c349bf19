package redact

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestClear(t *testing.T) {
	var s Secrets
	s.Add(`p@ss "w<rd"/(1)`, "abcdef", "defghi", "on", "", "first-line\r\nsecond-line", "db://u:hun%20ter2@h/x")
	for text, want := range map[string]string{
		`a p@ss "w<rd"/(1) b`:             "a [redacted] b",
		`p@ss \"w<rd\"/(1)`:               Mark,
		`p@ss \"w\u003crd\"/(1)`:          Mark,
		`p%40ss+%22w%3Crd%22%2F%281%29`:   Mark,
		`p%40ss%20%22w%3Crd%22%2F(1)`:     Mark,
		"<abcdefghi>":                     "<[redacted]>",
		"second-line, then first-line":    "[redacted], then [redacted]",
		"password hun ter2 was not right": "password [redacted] was not right",
		"carry on":                        "carry on",
	} {
		if got := s.Clear(text); got != want {
			t.Errorf("Clear(%q) = %q, want %q", text, got, want)
		}
	}
	if got := s.Cut("xx abcdef yy", 5); got != "xx "+Mark {
		t.Errorf("a cut through a secret gave %q", got)
	}
	if s.Forget("abcdef"); s.Clear("abcdef") != "abcdef" {
		t.Error("a forgotten secret is still cleared")
	}
}

func TestBase64AtEveryOffset(t *testing.T) {
	var s Secrets
	s.Add("correct-horse-battery")
	for _, user := range []string{"", "a", "a:", "ab:"} {
		got := s.Clear(base64.StdEncoding.EncodeToString([]byte(user + "correct-horse-battery!")))
		if left := strings.ReplaceAll(got, Mark, ""); len(left) > 8 {
			t.Errorf("after %q, %q is left", user, got)
		}
	}
}

func FuzzClear(f *testing.F) {
	f.Add("aaa", "aaaa", "aa")
	f.Add("", "x://u:pass@h", "\xff")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		var s Secrets
		s.Add(secret)
		// A log line may be cut anywhere, and must not show what the whole would hide.
		text := before + secret + after
		if whole, cut := s.Clear(text), s.Cut(text, len(before)+len(secret)/2); !strings.HasPrefix(whole, cut) {
			t.Errorf("%q is cut to %q", whole, cut)
		}
		for piece := range strings.SplitSeq(s.Clear(text), Mark) {
			if len(strings.TrimSpace(secret)) >= minSecret && strings.Contains(piece, secret) {
				t.Errorf("%q survives in %q", secret, piece)
			}
		}
	})
}
