//go:build wine

package wine_test

import (
	"testing"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/rulith-dev/rulith/internal/check"
)

func TestAnElevatedTerminalStartsNoElevatedWorker(t *testing.T) {
	a := newAccount(t, unenforcedBuild)
	elevated, err := windows.GetCurrentProcessToken().GetLinkedToken()
	a.check(err)
	defer elevated.Close()
	a.token = elevated
	defer func() { a.token = 0 }()
	a.must("install")

	process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION, false, uint32(worker(a.await("the Worker runs", workerRuns)).PID))
	a.check(err)
	defer windows.CloseHandle(process) //nolint:errcheck // only read
	var workers windows.Token
	a.check(windows.OpenProcessToken(process, windows.TOKEN_QUERY, &workers))
	defer workers.Close()
	if !a.isAdministrator(elevated) || a.isAdministrator(workers) {
		t.Errorf("an administrator: the terminal %v, the Worker %v", a.isAdministrator(elevated), a.isAdministrator(workers))
	}
}

func (a *account) isAdministrator(token windows.Token) bool {
	groups, err := token.GetTokenGroups()
	a.check(err)
	for _, g := range groups.AllGroups() {
		if g.Sid.IsWellKnown(windows.WinBuiltinAdministratorsSid) {
			return g.Attributes&windows.SE_GROUP_ENABLED != 0
		}
	}
	return false
}

func TestAStartupEntryThatWasTurnedOffIsNoticed(t *testing.T) {
	a := newAccount(t, unenforcedBuild)
	turnOff := func() {
		key, _, err := registry.CreateKey(registry.CURRENT_USER, startupSwitches, registry.SET_VALUE)
		a.check(err)
		defer key.Close()
		a.check(key.SetBinaryValue("rulith", append([]byte{3}, make([]byte, 11)...)))
	}
	before := a.traces()
	a.must("install")
	turnOff()
	a.doctor(map[string]check.Status{"service": check.Warn})
	a.must("install")
	a.doctor(map[string]check.Status{"service": check.OK})
	turnOff()
	a.must("uninstall", "--yes", "--purge")
	a.awaitTraces(before)
}
