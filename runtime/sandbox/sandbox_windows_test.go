package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/internal/winsec"
)

func windowsHome(t *testing.T) folders.Layout {
	home := folders.Real(t.TempDir())
	l := folders.Layout{User: home, Home: home + `\.rulith`, Data: home + `\data`}
	if err := protect.MakeDir(l.Home); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestNothingRunsWhileTheDecoyCanBeRead(t *testing.T) {
	l := windowsHome(t)
	refused := func(err error) bool {
		return fault.CodeOf(err) == fault.Refused && strings.Contains(fault.From(err).Cause(), "decoy")
	}
	p := PolicyFor(l, folders.DefaultAgent, settings.Isolation{}, os.Getenv)
	_, err := Sandbox{Layout: l}.Start(t.Context(), p, Command{Args: []string{"cmd", "/c", "mkdir ran"}, Env: os.Environ(), Dir: p.ToolFolder})
	if _, missing := os.Stat(p.ToolFolder + `\ran`); !refused(err) || missing == nil {
		t.Fatalf("with an unlabelled credential folder: %v", err)
	}
	_, repairErr := protect.Repair(l.CredentialRoots())
	err = SelfTest(t.Context(), l, "")
	switch {
	case !winsec.IsWine() && (repairErr != nil || err != nil):
		t.Fatal(repairErr, err)
	case winsec.IsWine() && (!refused(err) || winsec.Enforced && fault.CodeOf(repairErr) != fault.Unprotected):
		t.Fatalf("Wine enforces no label, yet the repair gave %v and the self-test %v", repairErr, err)
	}
}

func TestACommandIsNoAdministrator(t *testing.T) {
	token, err := lowToken()
	if err != nil {
		t.Fatal(err)
	}
	defer token.Close()
	groups, err := token.GetTokenGroups()
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range groups.AllGroups() {
		if g.Sid.IsWellKnown(windows.WinBuiltinAdministratorsSid) && g.Attributes&windows.SE_GROUP_ENABLED != 0 {
			t.Error("the Administrators group is enabled")
		}
	}
}

func TestWhatLabelsCannotGiveIsRefused(t *testing.T) {
	l := windowsHome(t)
	for want, isolation := range map[string]settings.Isolation{
		"isolation.network": {Network: settings.NoNetwork}, "isolation.hide": {Hide: []string{l.User + `\secret`}},
	} {
		_, err := Sandbox{Layout: l}.Start(t.Context(), PolicyFor(l, folders.DefaultAgent, isolation, os.Getenv), Command{Args: []string{"cmd"}})
		if fault.CodeOf(err) != fault.Refused || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestHeldFilesCanBeReadAndNotChanged(t *testing.T) {
	dir := t.TempDir()
	config := filepath.Join(dir, "config")
	if err := os.WriteFile(config, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	release, err := holdInPlace(Policy{ToolFolder: dir, ReadOnly: []string{config}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.ReadFile(config); err != nil || os.WriteFile(config, nil, 0o600) == nil || os.Rename(config, config+".old") == nil || os.Remove(config) == nil {
		t.Errorf("a held file was changed, or could not be read: %v", err)
	}
	release()
	if err := os.Remove(config); err != nil {
		t.Error(err)
	}
}
