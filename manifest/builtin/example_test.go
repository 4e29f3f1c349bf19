package builtin

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAdapters(t *testing.T) {
	const head = "item,quantity,price\n"
	for _, c := range []struct {
		name, tool, input, total, want string
		fails                          bool
	}{
		{"tenths", "total", head + "a,1,0.1\nb,1,0.2", "", "wrote 0.30 ", false},
		{"no items", "total", head, "", "wrote 0.00 ", false},
		{"large", "total", head + "a,3,3333333333333.33\n", "", "wrote 9999999999999.99 ", false},
		{"too large", "total", head + "a,4,3333333333333.33\n", "", "past the limit", true},
		{"from a spreadsheet", "read", "\ufeffItem,Quantity,Price\r\n\"a, b\",2,\"1.5\"\r\n\r\n", "", "a, b: 2 x 1.50 = 3.00", false},
		{"decimal comma", "total", head + "a,1,4,10\n", "", "line 2: too many commas", true},
		{"part of a cent", "total", head + "a,1,0.001\n", "", "line 2: the price", true},
		{"no heading", "total", "a,1,1\n", "", "heading", true},
		{"empty", "total", "", "", "is empty", true},
		{"UTF-16", "read", "\xff\xfei\x00", "", "UTF-16", true},
		{"right", "check", head + "a,3,1.10\n", "3.3\r\n", "verified: 3.30", false},
		{"a cent off", "check", head + "a,3,1.10\n", "3.31\n", "says 3.31, and input.csv adds up to 3.30", true},
		{"two totals", "check", head + "a,3,1.10\n", "3.30\n9\n", "one amount", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			script, err := filepath.Abs(Release{Platform: runtime.GOOS + "/"}.source(ExampleAdapters + "/" + c.tool))
			if err != nil {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), "sh", script+".sh", "{}")
			if runtime.GOOS == "windows" {
				cmd = exec.CommandContext(t.Context(), script+".cmd", "{}")
			}
			cmd.Dir = t.TempDir()
			for name, text := range map[string]string{"input.csv": c.input, "total.txt": c.total} {
				if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if out, err := cmd.CombinedOutput(); (err != nil) != c.fails || !strings.Contains(string(out), c.want) {
				t.Errorf("got %q, %v; want %q", out, err, c.want)
			}
		})
	}
}
