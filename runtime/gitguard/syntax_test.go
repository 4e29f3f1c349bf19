package gitguard

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var oddConfigs = []string{
	"[core] hooksPath = a # b\n",
	"\ufeff[CORE]\r\n\tFSMonitor = \"a ; b\" c\r\n\tbare\r\n",
	"[a \"x\\\"]y\"][b.c]k=one\\\n two\\t\\\\\n; k = no\nl =\n",
	"[a]\nk = v # \\\nl = w\\",
}

func TestConfigIsReadAsGitReadsIt(t *testing.T) {
	for _, text := range oddConfigs {
		git := exec.Command("git", "config", "--file", "-", "--list", "-z")
		git.Stdin = strings.NewReader(text)
		out, err := git.Output()
		if err != nil {
			t.Fatalf("git on %q: %v", text, err)
		}
		var got, want []string
		for line := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
			key, value, found := strings.Cut(line, "\n")
			if !found {
				value = "true"
			}
			parts := strings.Split(key, ".")
			want = append(want, parts[0]+"."+parts[len(parts)-1]+"="+value)
		}
		entries, ok := parseConfig(text)
		for _, e := range entries {
			got = append(got, e.section+"."+e.name+"="+e.value)
		}
		if !ok || !slices.Equal(got, want) {
			t.Errorf("%q: got %q (%v), want %q", text, got, ok, want)
		}
	}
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
