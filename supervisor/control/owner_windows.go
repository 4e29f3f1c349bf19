package control

import (
	"os"

	"golang.org/x/sys/windows"
)

func ownedByMe(path string) bool {
	if isMyProfile(path) {
		return true
	}
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return false
	}
	// What an elevated program makes belongs to the administrators.
	if owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) && windows.GetCurrentProcessToken().IsElevated() {
		return true
	}
	me, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && owner.Equals(me.User.Sid)
}

// isMyProfile is needed because Windows makes that folder itself, and stays its owner.
func isMyProfile(path string) bool {
	profile, _ := windows.GetCurrentProcessToken().GetUserProfileDirectory()
	mine, _ := os.Stat(profile)
	given, _ := os.Stat(path)
	return os.SameFile(mine, given)
}
