package supervisor

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
)

func TestBackoffStartsAtOnceAndIsCapped(t *testing.T) {
	p := usualPace()
	s := p.after(streak{}, 0)
	if p.pause(s) != 0 {
		t.Errorf("the first restart waits %s", p.pause(s))
	}
	for range 1000 {
		before := p.pause(s)
		s = p.after(s, 10*time.Second)
		if now := p.pause(s); now <= 0 || now < before || now > p.maxPause {
			t.Fatalf("after %d crashes the pause goes from %s to %s", s.crashes, before, now)
		}
		if p.probation(s) <= 10*time.Second {
			t.Fatalf("a role that always crashes after 10 s counts as running after %s", p.probation(s))
		}
	}
	if s = p.after(s, p.steady); p.pause(s) != 0 || p.probation(s) != p.proof {
		t.Errorf("a steady run leaves %+v", s)
	}
}

func planWorker(env map[string]string, off bool, inherited ...string) plan {
	s := settings.Settings{Worker: settings.Role{Env: env}, Isolation: settings.Isolation{Off: off}}
	return planRole(Options{Layout: folders.Layout{}, Env: inherited}, &installed.Record{}, "default", "worker", s, "")
}

func TestOnlyTheSwitchTurnsIsolationOff(t *testing.T) {
	if env := planWorker(map[string]string{sandboxVar: "off"}, false, sandboxVar+"=off").env; env[sandboxVar] != "" {
		t.Errorf("a variable did: %v", env)
	}
	if env := planWorker(nil, true).env; env[sandboxVar] != "off" {
		t.Errorf("the switch did not: %v", env)
	}
}

func TestSettingsLieOverTheEnvironmentUnlessBlank(t *testing.T) {
	env := planWorker(map[string]string{"RULITH_CONNECTION": "saved", "RULITH_CONNECTION_KEY": " "}, false,
		"RULITH_CONNECTION=given", "RULITH_CONNECTION_KEY=given").env
	if env["RULITH_CONNECTION"] != "saved" || env["RULITH_CONNECTION_KEY"] != "given" {
		t.Errorf("got %v", env)
	}
}

func TestSettingsCannotLoadCode(t *testing.T) {
	for setting, refused := range map[string]bool{
		"NODE_OPTIONS=--require /x.js": true, "NODE_OPTIONS=--no-warnings --import=/x.js": true, "LD_PRELOAD=/x.so": true,
		"NODE_OPTIONS=--max_old_space_size=512 --no-warnings": false, "LD_PRELOAD=": false, "NODE_ENV=production": false,
	} {
		name, value, _ := strings.Cut(setting, "=")
		if p := planWorker(map[string]string{name: value}, false); (p.broken.Reason != "") != refused {
			t.Errorf("%s: %+v", setting, p)
		}
	}
}

func TestACheckUnderWayIsNotShared(t *testing.T) {
	var rs rounds
	var first sync.WaitGroup
	begun, finish, ran := make(chan struct{}), make(chan struct{}), false
	first.Go(func() {
		_, _ = rs.join(func() (*release.Verified, error) { close(begun); <-finish; return nil, nil })
	})
	<-begun
	time.AfterFunc(20*time.Millisecond, func() { close(finish) })
	_, _ = rs.join(func() (*release.Verified, error) { ran = true; return nil, nil })
	first.Wait()
	if !ran {
		t.Error("a role was given a check that began before it asked")
	}
}

func TestLastWords(t *testing.T) {
	for text, want := range map[string]string{
		"":                 "",
		"one\r\ntwo\r\n\n": "two",
		"  throw new Error('x')\nError: no luck\n    at f (Error.js)\n\nNode.js v22.0.0\n": "Error: no luck",
		"rulith: no luck\n  a detail\nhint: try again\n":                                   "rulith: no luck",
		"rulith: long ago\nlater\n  indented\n":                                            "indented",
		strings.Repeat("secret", 1000):                                                     "",
	} {
		var e ending
		_, _ = e.Write([]byte(text))
		if got := e.lastWords(); got != want {
			t.Errorf("of %.40q: got %.40q, want %q", text, got, want)
		}
	}
}

func TestLogFilter(t *testing.T) {
	entries := []logfile.Entry{
		{Source: "supervisor", Text: "started"}, {Source: "supervisor", Text: "a/worker is ready"},
		{Source: "a/agent"}, {Source: "b/worker"},
	}
	for filter, want := range map[[2]string]string{
		{"", ""}: "0123", {"a", ""}: "12", {"", "worker"}: "13", {"b", "worker"}: "3", {"", "supervisor"}: "01",
	} {
		keep, err := LogFilter(filter[0], filter[1])
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for i, entry := range entries {
			if keep(entry) {
				got += string(rune('0' + i))
			}
		}
		if got != want {
			t.Errorf("%q keeps %s, want %s", filter, got, want)
		}
	}
}

func TestASignedOutRoleIsToldOfACredentialThatItUses(t *testing.T) {
	for builtIn, want := range map[bool]string{true: "RULITH_MODEL_KEY", false: "RULITH_CONNECTION_KEY"} {
		if fix := signedOutPlan(&role{agent: "default", kind: "worker"}, builtIn).off.Fix; !strings.Contains(fix, want) {
			t.Errorf("built in %t: %s", builtIn, fix)
		}
	}
}

func TestOnlyWindowsReplacesAVariableOfAnotherCase(t *testing.T) {
	for goos, want := range map[string]string{"windows": "", "linux": "inherited"} {
		env := map[string]string{"Path": "inherited"}
		if setVariable(goos, env, "PATH", "own"); env["Path"] != want || env["PATH"] != "own" {
			t.Errorf("%s: %v", goos, env)
		}
	}
}
