//go:build linux && registry

package mcp

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTypeScriptClient(t *testing.T) {
	dir := t.TempDir()
	client, home, rulith := filepath.Join(dir, "client"), filepath.Join(dir, "home"), filepath.Join(dir, "rulith")
	run := func(env []string, program string, args ...string) {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Env = env
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
	}
	if err := os.CopyFS(client, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	run(nil, "mkdir", "-p", filepath.Join(home, "app"))
	run(append(os.Environ(), "CGO_ENABLED=0"), "go", "build", "-o", rulith, "../../cmd/rulith")
	run(nil, "npm", "ci", "--prefix", client, "--ignore-scripts", "--no-audit", "--no-fund")
	// Releases are read-only.
	t.Cleanup(func() { run(nil, "chmod", "-R", "u+w", home) })
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "RULITH_SYSTEM=" + filepath.Join(dir, "system")}
	run(env, "node", filepath.Join(client, "client.mjs"), rulith)
}
