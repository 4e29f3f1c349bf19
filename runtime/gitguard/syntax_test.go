package gitguard

import (
	"slices"
	"testing"
)

var oddConfigs = []string{
	"[core] hooksPath = a # b\n",
	"\ufeff[CORE]\r\n\tFSMonitor = \"a ; b\" c\r\n\tbare\r\n",
	"[a \"x\\\"]y\"][b.c]k=one\\\n two\\t\\\\\n; k = no\nl =\n",
	"[a]\nk = v # \\\nl = w\\",
}

// Writing a config back must never make a setting that was not judged.
func FuzzConfig(f *testing.F) {
	for _, text := range oddConfigs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseConfig(text)
		again, ok := parseConfig(formatConfig(entries))
		if !ok || !slices.EqualFunc(entries, again, func(a, b entry) bool { return a.digest() == b.digest() }) {
			t.Errorf("%q became %q", entries, again)
		}
	})
}
