package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

func TestAProgramIsFoundOnTheCommandsOwnPath(t *testing.T) {
	file, variable := "tool", "PATH="
	if runtime.GOOS == "windows" {
		file, variable = "tool.cmd", "Path="
	}
	owners, commands, empty := t.TempDir(), t.TempDir(), t.TempDir()
	for _, dir := range []string{owners, commands} {
		if err := os.WriteFile(filepath.Join(dir, file), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", owners)
	find := func(name, search string) (string, error) {
		return findProgram(Command{Args: []string{name}, Env: []string{variable + search}, Dir: commands})
	}
	for _, c := range [][2]string{{"tool", empty + string(filepath.ListSeparator) + commands}, {"tool", "."}, {"./tool", empty}} {
		if got, err := find(c[0], c[1]); got != filepath.Join(commands, file) {
			t.Errorf("%q: %s, %v", c, got, err)
		}
	}
	for _, search := range []string{empty, string(filepath.ListSeparator)} {
		if got, err := find("tool", search); fault.CodeOf(err) != fault.NotFound {
			t.Errorf("on %q: %s, %v", search, got, err)
		}
	}
	if got, err := find(empty, commands); fault.CodeOf(err) != fault.Refused {
		t.Errorf("a folder: %s, %v", got, err)
	}
}
