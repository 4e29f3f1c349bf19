package printable

import "testing"

func TestEscaping(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Line("café\tC:\\x"), "café\tC:\\x"},
		{Line("a\x1b]0;x\a\r\n"), `a\x1b]0;x\a\r\n`},
		{Line("\u009b\u202e\xff"), `\u009b\u202e\xff`},
		{Text("a\r\nb\rc\n"), "a\nb\\rc\n"},
		{ShellWord("/opt/a-1.tar.gz"), "/opt/a-1.tar.gz"},
		{ShellWord("it's $HOME"), `'it'\''s $HOME'`},
		{ShellWord(""), "''"},
		{PowerShellWord(`C:\a`), `C:\a`},
		{PowerShellWord(`C:\it's $x`), `'C:\it''s $x'`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
