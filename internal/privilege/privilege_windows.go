package privilege

import (
	"cmp"
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/winsec"
)

// Held says whether this process is elevated.
func Held() bool { return windows.GetCurrentProcessToken().IsElevated() }

// SID is this process's account, elevated or not.
func SID() (string, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	return user.User.Sid.String(), nil
}

// Guards says whether only administrators can change path. See Intruder for contents.
func Guards(path string, contents bool) bool {
	d, err := winsec.Read(path)
	return !winsec.Enforced || err == nil && Intruder(d, contents) == ""
}

// OwnAsRoot makes what this elevated process creates belong to the administrators.
// That is the rule, but Git Bash and Cygwin hand down a token that names the account instead.
func OwnAsRoot() error {
	var own windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ADJUST_DEFAULT, &own); err != nil {
		return os.NewSyscallError("OpenProcessToken", err)
	}
	defer own.Close()
	administrators, err := windows.CreateWellKnownSid(windows.WinBuiltinAdministratorsSid)
	if err != nil {
		return err
	}
	return os.NewSyscallError("SetTokenInformation", setOwner(own, administrators))
}

func setOwner(token windows.Token, owner *windows.SID) error {
	err := windows.SetTokenInformation(token, windows.TokenOwner, (*byte)(unsafe.Pointer(&owner)), uint32(unsafe.Sizeof(owner)))
	if errors.Is(err, windows.ERROR_INVALID_FUNCTION) { // Wine cannot set an owner
		return nil
	}
	return err
}

// Shed is a token for this account without an administrator's rights. The caller closes it.
//
// Windows keeps such a twin of an elevated token, but lets only the system start
// a program with it, and a service has none. A restricted copy needs no privilege.
func Shed() (windows.Token, error) {
	const disableMaxPrivilege, luaToken = 0x1, 0x4
	var own, token windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ALL_ACCESS, &own); err != nil {
		return 0, os.NewSyscallError("OpenProcessToken", err)
	}
	defer own.Close()
	administrators, err := windows.CreateWellKnownSid(windows.WinBuiltinAdministratorsSid)
	if err != nil {
		return 0, err
	}
	denyOnly := windows.SIDAndAttributes{Sid: administrators}
	if ok, _, err := windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateRestrictedToken").Call(uintptr(own), disableMaxPrivilege|luaToken,
		1, uintptr(unsafe.Pointer(&denyOnly)), 0, 0, 0, 0, uintptr(unsafe.Pointer(&token))); ok == 0 {
		return 0, os.NewSyscallError("CreateRestrictedToken", err)
	}
	if err := makeOrdinary(token); err != nil {
		_ = token.Close()
		return 0, os.NewSyscallError("SetTokenInformation", err)
	}
	return token, nil
}

// makeOrdinary lowers a token to medium integrity. An elevated token, and all
// that is made with it, belongs to the administrators; now it must be the account's.
func makeOrdinary(token windows.Token) error {
	account, err := SID()
	if err != nil {
		return err
	}
	sd, err := windows.SecurityDescriptorFromString("O:" + account + "D:(A;;GA;;;" + account + ")(A;;GA;;;SY)")
	if err != nil {
		return err
	}
	owner, _, ownerErr := sd.Owner()
	dacl, _, daclErr := sd.DACL()
	medium, err := windows.CreateWellKnownSid(windows.WinMediumLabelSid)
	if err := cmp.Or(ownerErr, daclErr, err); err != nil {
		return err
	}
	label := windows.Tokenmandatorylabel{Label: windows.SIDAndAttributes{Sid: medium, Attributes: windows.SE_GROUP_INTEGRITY}}
	return cmp.Or(
		setOwner(token, owner),
		windows.SetTokenInformation(token, windows.TokenDefaultDacl, (*byte)(unsafe.Pointer(&dacl)), uint32(unsafe.Sizeof(dacl))),
		windows.SetKernelObjectSecurity(windows.Handle(token), windows.DACL_SECURITY_INFORMATION, sd),
		windows.SetTokenInformation(token, windows.TokenIntegrityLevel, (*byte)(unsafe.Pointer(&label)), label.Size()),
	)
}
