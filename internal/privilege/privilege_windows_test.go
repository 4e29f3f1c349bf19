package privilege

import (
	"slices"
	"testing"

	"golang.org/x/sys/windows"
)

func TestAShedTokenIsTheAccountsWithoutItsGroup(t *testing.T) {
	token, err := Shed()
	if err != nil {
		t.Fatal(err)
	}
	defer token.Close()
	user, err := token.GetTokenUser()
	if own, _ := SID(); err != nil || user.User.Sid.String() != own {
		t.Errorf("the token is not %s's: %v", own, err)
	}
	groups, err := token.GetTokenGroups()
	if err != nil {
		t.Fatal(err)
	}
	isEnabled := func(group windows.WELL_KNOWN_SID_TYPE) bool {
		return slices.ContainsFunc(groups.AllGroups(), func(g windows.SIDAndAttributes) bool {
			return g.Sid.IsWellKnown(group) && g.Attributes&windows.SE_GROUP_ENABLED != 0
		})
	}
	if isEnabled(windows.WinBuiltinAdministratorsSid) || !isEnabled(windows.WinWorldSid) {
		t.Errorf("Administrators enabled: %v; Everyone: %v", isEnabled(windows.WinBuiltinAdministratorsSid), isEnabled(windows.WinWorldSid))
	}
}
