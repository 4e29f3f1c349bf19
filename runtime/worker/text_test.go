package worker

import (
	"bytes"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"
)

func FuzzOutput(f *testing.F) {
	f.Add("short")
	f.Add("a\x00MA\x00\x00MAR")
	f.Add("x" + strings.Repeat("é世", 500))
	f.Fuzz(func(t *testing.T, text string) {
		const mark = "\x00MARK"
		text, _, _ = strings.Cut(text, mark)
		var whole, piecemeal bytes.Buffer
		copyUntil(&whole, strings.NewReader(text+mark+"late"), []byte(mark))
		copyUntil(&piecemeal, iotest.OneByteReader(strings.NewReader(text+mark+"late")), []byte(mark))
		if whole.String() != text || piecemeal.String() != text {
			t.Fatalf("%q became %q and %q", text, &whole, &piecemeal)
		}

		e := &excerpt{limit: 32}
		copyUntil(e, iotest.OneByteReader(strings.NewReader(text)), []byte(mark))
		got := e.String()
		if !utf8.ValidString(got) || len(e.head)+len(e.tail) > 48 {
			t.Fatalf("%q became %q", text, got)
		}
		if head, rest, _ := strings.Cut(got, "\n["); utf8.ValidString(text) && !strings.Contains(text, "\n") {
			if _, tail, _ := strings.Cut(rest, "]\n"); !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || len(head+tail) < min(len(text), 26) {
				t.Fatalf("%q became %q", text, got)
			}
		}
	})
}

func FuzzTimeout(f *testing.F) {
	for raw, want := range map[string]time.Duration{
		``: defaultTimeout, `null`: defaultTimeout, `90`: 90 * time.Second, `"0.5"`: time.Second / 2, `"1h"`: time.Hour,
		`0`: 0, `-1`: 0, `3601`: 0, `1e300`: 0, `"NaN"`: 0, `"soon"`: 0, `true`: 0,
	} {
		if got, err := parseTimeout([]byte(raw)); got != want || (err == nil) != (want != 0) {
			f.Errorf("%s: got %v, %v", raw, got, err)
		}
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if d, err := parseTimeout([]byte(raw)); err == nil && (d <= 0 || d > maxTimeout) {
			t.Errorf("%s is %v", raw, d)
		}
	})
}
