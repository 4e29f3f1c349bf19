package osservice

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rulith-dev/rulith/internal/fault"
)

func TestUnit(t *testing.T) {
	for _, c := range []struct {
		name       string
		spec       Spec
		has, lacks []string
	}{
		{
			"user", Spec{Program: "/home/tëster 100%/rulith", User: "tester", Env: []string{`HOME=/a "b" \ $c %h`}},
			[]string{`ExecStart="/home/tëster 100%%/rulith" start`, `Environment="HOME=/a \"b\" \\ $c %%h"`, "WantedBy=default.target"},
			[]string{"User=", "network-online"},
		},
		{
			"system", Spec{System: true, Program: "/opt/rulith/bin/rulith", User: "tester"},
			[]string{"User=tester", "Wants=network-online.target", "WantedBy=multi-user.target"}, nil,
		},
		{
			"a program that systemd would refuse", Spec{Program: `/o'neil/$x\/rulith`},
			[]string{`ExecStart=/bin/sh -c 'exec "$$0" start' "/o'neil/$$x\\/rulith"`}, nil,
		},
		{
			"a line break stays text", Spec{Program: "/a\nUser=root/rulith", Env: []string{"A=\nExecStartPre=/bin/false"}},
			[]string{`Environment="A=\x0aExecStartPre=/bin/false"`}, []string{"\nUser=", "\nExecStartPre"},
		},
	} {
		unit, err := c.spec.unit()
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		for _, line := range c.has {
			if !strings.Contains(unit, "\n"+line+"\n") {
				t.Errorf("%s: no line %s in\n%s", c.name, line, unit)
			}
		}
		for _, text := range c.lacks {
			if strings.Contains(unit, text) {
				t.Errorf("%s: %q in\n%s", c.name, text, unit)
			}
		}
	}
}

func TestWhatSystemdCannotExpressIsRefused(t *testing.T) {
	for _, spec := range []Spec{
		{Program: "/home/zo\xeb/rulith"},
		{Program: "/rulith", Env: []string{"HOME=/\ufffe"}},
		{Program: "/rulith", System: true},
		{Program: "/rulith", System: true, User: "tester\nUser=root"},
		{Program: "/rulith", System: true, User: `tester\`},
	} {
		if _, err := spec.unit(); fault.CodeOf(err) != fault.Usage || fault.From(err).Fix() == "" {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}

// systemd's escapes are C's, which for these characters are also Go's.
func TestQuotedTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a é%$\"'\\\n\r\t\x1b\x7f{};#"))).Draw(t, "text")
		word := quote(text)
		back, err := strconv.Unquote(strings.ReplaceAll(word, "%%", "%"))
		if err != nil || back != text || strings.Contains(strings.ReplaceAll(word, "%%", ""), "%") {
			t.Fatalf("%s reads back as %q, %v", word, back, err)
		}
	})
}

func TestOnlyAUnitForTheSameHomeIsOurs(t *testing.T) {
	spec := Spec{Program: "/new/rulith", Env: []string{"RULITH_HOME=/a", "PATH=/new"}}
	older, _ := Spec{Program: "/old/rulith", Env: []string{"RULITH_HOME=/a", "PATH=/old"}}.unit()
	other, _ := Spec{Program: "/new/rulith", Env: []string{"RULITH_HOME=/ab"}}.unit()
	for unit, want := range map[string]bool{older: true, other: false, "[Service]\nEnvironment=\"RULITH_HOME=/a\"\n": false} {
		if spec.owns(unit) != want {
			t.Errorf("owns is not %v for\n%s", want, unit)
		}
	}
}

func TestParseState(t *testing.T) {
	for properties, want := range map[string]State{
		"LoadState=not-found ActiveState=inactive":                                  {Phase: Missing},
		"LoadState=not-found ActiveState=active MainPID=7":                          {Phase: Running, PID: 7},
		"LoadState=loaded ActiveState=inactive UnitFileState=enabled":               {Phase: Stopped, Enabled: true},
		"LoadState=loaded ActiveState=deactivating":                                 {Phase: Stopping},
		"LoadState=loaded ActiveState=activating SubState=auto-restart NRestarts=3": {Phase: Restarting, Restarts: 3},
		"LoadState=loaded ActiveState=failed ExecMainCode=1 ExecMainStatus=4":       {Phase: Failed, ExitCode: 4},
		"LoadState=loaded ActiveState=failed ExecMainCode=2 ExecMainStatus=4":       {Phase: Failed},
	} {
		if got := parseState(strings.ReplaceAll(properties, " ", "\n")); got != want {
			t.Errorf("%s: %+v", properties, got)
		}
	}
}

func FuzzParseState(f *testing.F) {
	f.Add("LoadState=loaded\nActiveState=activating\nSubState=auto-restart\nMainPID=x\n=")
	f.Fuzz(func(t *testing.T, output string) {
		if got := parseState(output); got.Phase == Running && !strings.Contains(output, "ActiveState=") {
			t.Errorf("%q is %+v", output, got)
		}
		const last = "\nActiveState=active\nSubState=running\nMainPID=7\n"
		if got := parseState(output + last); got.Phase != Running || got.PID != 7 {
			t.Errorf("after %q, a running service is %+v", output, got)
		}
	})
}
