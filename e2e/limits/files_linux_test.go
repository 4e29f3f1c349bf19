package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFiles(t *testing.T) {
	p := small(t)
	archive := saved(t, p.papers(t), gz(t, file(t, "a", ""), make([]byte, 1024)))
	const keyless = "--certificate-identity a@example.com --certificate-oidc-issuer https://example.com"
	for _, c := range []struct {
		file, command, limit string
		size                 int64
		code                 int
	}{
		{".rulith/local.json", "config list", "1 MiB", mib, 2},
		{".rulith/local.json", "config set agent.env.A b", "1 MiB", mib, 2},
		{".rulith/install.json", "verify", "4 MiB", 4 * mib, 4},
		{".rulith/ledger.json", "project list", "16 MiB", 16 * mib, 1},
		{"f", "verify ARCHIVE --key f", "64 KiB", 64 * kib, 2},
		{"f", "release pack tmp --version 1.0.0 --key f --out out.tar.gz", "64 KiB", 64 * kib, 2},
		{"f", "verify ARCHIVE --key KEY --bundle f", "1 MiB", mib, 2},
		{"f", "release verify-bundle --key KEY --bundle f ARCHIVE", "1 MiB", mib, 4},
		{"f", "verify ARCHIVE --trusted-root f " + keyless, "1 MiB", mib, 2},
		{"f", "verify ARCHIVE --tuf-mirror https://127.0.0.1:0 --tuf-root f " + keyless, "1 MiB", mib, 2},
	} {
		t.Run(c.file+" "+c.command, func(t *testing.T) {
			t.Parallel()
			a := newAccount(t)
			for _, size := range []int64{c.size + 1, 1 << 40} {
				path := grown(t, write(t, filepath.Join(a.home, c.file), "{}"), size)
				a.run(strings.Fields(strings.NewReplacer("ARCHIVE", archive, "KEY", p.key).Replace(c.command))...).refuses(c.code, "limit of "+c.limit, c.size)
				if info, err := os.Stat(path); err != nil || info.Size() != size {
					t.Errorf("the file was not left as it was: %v", err)
				}
				must(t, os.Remove(path))
			}
			a.holdsNothing()
		})
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	holding := func(text string) account {
		write(t, a.home+"/.rulith/local.json", text)
		return a
	}
	nested := func(depth int) string { return `{"x":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}" }
	holding(padded("{}", mib)).run("config", "list").ends(0)
	holding(nested(64)).run("config", "list").ends(0)
	holding(`{"agent":{"env":{`+strings.ReplaceAll(keys(mib/2), `":0`, `X":""`)+"}}}").run("config", "list").ends(0)
	holding(nested(65)).run("config", "list").refuses(2, "more than 64 deep", 0)
	holding(nested(500_000)).run("config", "list").refuses(2, "more than 64 deep", mib)
	// Indented, this one would be 65 times as long.
	holding(`{"x":` + strings.Repeat("[", 63) + strings.Repeat("0,", 500_000) + "0" + strings.Repeat("]", 63) + "}")
	if o := a.run("config", "set", "agent.env.A", "b").ends(2, "limit of 1 MiB"); o.peak > 160*mib {
		t.Errorf("a peak of %d MiB", o.peak/mib)
	}
	holding("{"+keys(mib)+"}").run("config", "set", "agent.env.A", "b").refuses(2, "limit of 1 MiB", mib)
	holding("{}").given(strings.NewReader(strings.Repeat("a", 128*kib))).run("config", "set", "agent.env.A").refuses(2, "128 KiB", 0)
}

func TestStandardInput(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	for command, size := range map[string]int{"config set agent.env.A": 1, "tool call x -": 2} {
		limit := fmt.Sprintf("%d MiB", size)
		a.given(strings.NewReader(strings.Repeat("a", size*mib+1))).run(strings.Fields(command)...).refuses(2, limit, int64(size*mib))
		a.given(endless{}).run(strings.Fields(command)...).refuses(2, limit, int64(size*mib))
	}
	a.holdsNothing()
}
