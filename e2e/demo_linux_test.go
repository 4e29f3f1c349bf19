package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/removal"
)

// TestDemo runs the README's first command twice, and then the line with which it says to undo it.
func TestDemo(t *testing.T) {
	t.Parallel()
	// Not in /tmp, where the sandbox would hide the credential whatever its policy says.
	root, err := os.MkdirTemp("/var/tmp", "rulith demo-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = removal.Tree(root) })
	home, program := filepath.Join(root, "home"), filepath.Join(root, "rulith")
	env := []string{"HOME=" + home, "RULITH_SYSTEM=" + filepath.Join(root, "system"), "PATH=" + os.Getenv("PATH")}
	run := func(env []string, args ...string) string {
		t.Helper()
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = env
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
		return string(output)
	}
	run(append(os.Environ(), "CGO_ENABLED=0"), "go", "build", "-o", program, "../cmd/rulith")
	// The demo works beside its script, so it runs from a copy.
	run(env, "sh", "-ec", `mkdir "$HOME"; cd ..; cp --parents e2e/demo.sh .ci/packages "$0"`, root)
	t.Cleanup(func() { run(env, program, "uninstall", "--purge", "--yes") })

	var said string
	for range 2 {
		said = run(env, "sh", filepath.Join(root, "e2e", "demo.sh"), program)
		if !strings.Contains(said, "The read failed, as it should.") || strings.Contains(said, "a home of its own") {
			t.Fatal(said)
		}
	}
	if !strings.Contains(said, `$ rulith tool call --agent example run_command '{"command": "cat total.txt"}'`) {
		t.Errorf("a line that it shows cannot be typed:\n%s", said)
	}
	_, undo, _ := strings.Cut(said, "\nUndo:")
	run(env, "sh", "-c", undo)
	if left := run(env, "ls", "-A", home); left != "" {
		t.Errorf("after %s the home holds\n%s", undo, left)
	}
}
