//go:build !unenforced

package gitguard

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Wine has no git, so its build leaves this out.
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
