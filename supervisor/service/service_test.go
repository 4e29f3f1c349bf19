//go:build unix

package service

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/manifest/installed"
)

func layout(t *testing.T) folders.Layout {
	home := t.TempDir()
	return folders.Layout{User: home, Home: home + "/.rulith", Data: home + "/data", System: home + "/system"}
}

func TestTheSpecIgnoresTheCallersShell(t *testing.T) {
	t.Setenv("PATH", "/callers/bin")
	t.Setenv("RULITH_TOKEN", "callers-token")
	l := layout(t)
	env := strings.Join(Spec(l, &installed.Record{Node: "/nvm/v22/bin/node", Bwrap: "/usr/bin/bwrap"}).Env, "\n")
	if strings.Contains(env, "callers") || !strings.Contains(env, "PATH=/nvm/v22/bin:/usr/local/sbin:") || !strings.Contains(env, "RULITH_HOME="+l.Home) {
		t.Error(env)
	}
}

func TestThePathNeverHoldsTheCurrentFolder(t *testing.T) {
	if got := searchPath(&installed.Record{Node: "/a:b/node"}, []string{"", "/bin", ".", "node_modules/.bin"}); got != "/bin" {
		t.Error(got)
	}
}

func TestAnotherAccountGetsOnlyWhatIsMeantForRulith(t *testing.T) {
	l, r := layout(t), &installed.Record{Account: &installed.Account{Name: "tester"}}
	caller := []string{"RULITH_TOKEN=t", "https_proxy=p", "SSH_AUTH_SOCK=/roots"}
	for otherAccount, want := range map[bool][]string{false: caller, true: caller[:2]} {
		got := slices.DeleteFunc(backgroundEnv(l, r, caller, otherAccount), func(v string) bool { return !slices.Contains(caller, v) })
		if !slices.Equal(got, want) {
			t.Errorf("other account %v: %v", otherAccount, got)
		}
	}
}

func TestAnEarlyDeathIsExplained(t *testing.T) {
	l := layout(t)
	if _, err := Start(t.Context(), l, &installed.Record{}); err == nil || !strings.Contains(fault.From(err).Fix(), "rulith install") {
		t.Errorf("without the program: %v", err)
	}
	if err := os.MkdirAll(filepath.Dir(l.Binary()), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(l.Binary(), []byte("#!/bin/sh\necho last words >&2; exit 5\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := Start(t.Context(), l, &installed.Record{})
	if fault.CodeOf(err) != fault.Unprotected || !strings.Contains(fault.From(err).Cause(), "last words") {
		t.Errorf("got %v", err)
	}
}

func TestJudge(t *testing.T) {
	running := osservice.State{Phase: osservice.Running, Enabled: true}
	for _, c := range []struct {
		service installed.Service
		facts   facts
		want    check.Status
		says    string
	}{
		{"none", facts{}, check.Warn, "rulith service start"},
		{"none", facts{held: true}, check.OK, "running"},
		{"background", facts{held: true}, check.Warn, "reboot"},
		{"user", facts{held: true, state: running, current: true, lingers: true}, check.OK, "starts at boot"},
		{"user", facts{held: true, state: running, current: true}, check.Warn, "enable-linger"},
		{"user", facts{held: true, state: running, lingers: true}, check.Warn, "not as install wrote it"},
		{"user", facts{held: true, state: osservice.State{Phase: osservice.Running}}, check.Warn, "not enabled"},
		{"user", facts{held: true, state: osservice.State{Phase: osservice.Stopped}}, check.Warn, "by hand"},
		{"user", facts{state: osservice.State{Phase: osservice.Missing}}, check.Fail, "rulith install"},
		{"user", facts{state: osservice.State{Phase: osservice.Restarting, Restarts: 9}}, check.Fail, "9 times"},
		{"user", facts{held: true, state: osservice.State{Phase: osservice.Restarting, PID: 7, Restarts: 3}}, check.Fail, "3 times"},
		{"user", facts{state: osservice.State{Phase: osservice.Failed, ExitCode: 4}}, check.Fail, "exit code 4"},
		{"system", facts{state: osservice.State{Phase: osservice.Stopped}}, check.Warn, "sudo"},
		{"system", facts{held: true, state: running, current: true}, check.OK, "starts at boot"},
	} {
		l := layout(t)
		l.IsSystem = c.service == "system"
		got := judge(l, &installed.Record{Service: c.service}, c.facts)
		if got.Status != c.want || !strings.Contains(got.Detail+got.Fix, c.says) {
			t.Errorf("%s %+v: %+v", c.service, c.facts, got)
		}
	}
}
