package cmdline

import "testing"

func TestBuild(t *testing.T) {
	for _, c := range []struct {
		path          string
		args          []string
		program, line string
	}{
		{`C:\a b\x.exe`, []string{"", `a\b`, `c d\`, `e\"f`, "&"}, `C:\a b\x.exe`, `"C:\a b\x.exe" "" a\b "c d\\" "e\\\"f" &`},
		{`C:\npm.CMD. `, []string{"test", `a"&calc`, "%PATH%"}, "comspec",
			`cmd.exe /e:on /v:off /d /s /c ""C:\npm.CMD. " test "a""&calc" "%%cd:~,%PATH%%cd:~,%""`},
		{`C:\cmd.exe`, Shell(`echo "a b" & dir`)[1:], `C:\cmd.exe`, `"C:\cmd.exe" /d /s /s /c "echo "a b" & dir"`},
	} {
		if program, line, err := Build(c.path, c.args, "comspec"); err != nil || program != c.program || line != c.line {
			t.Errorf("got  %s: %s, %v\nwant %s: %s", program, line, err, c.program, c.line)
		}
	}
	for path, arg := range map[string]string{"a.bat": "x\ncalc", "a.exe": "x\x00", `a".exe`: ""} {
		if _, line, err := Build(path, []string{arg}, "comspec"); err == nil {
			t.Errorf("accepted: %q", line)
		}
	}
}
