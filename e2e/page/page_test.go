//go:build linux && browser

// Package page drives the local page in a real Chromium. SCREENSHOTS names a
// folder in which to keep a picture of each view.
package page

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestThePageInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("this test needs Debian's chromium")
	}
	program := filepath.Join(t.TempDir(), "rulith")
	for _, args := range [][]string{
		{"go", "build", "-o", program, "../../cmd/rulith"},
		{"npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"},
		{"node", "--test-reporter=spec", "flows.test.mjs"},
	} {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "PAGE_PROGRAM="+program, "PAGE_BROWSER="+chromium)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
		t.Logf("%s", out)
	}
}
