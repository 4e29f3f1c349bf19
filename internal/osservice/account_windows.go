package osservice

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/fault"
)

const serviceLogonRight = "SeServiceLogonRight"

func advapi(name string) *windows.LazyProc {
	return windows.NewLazySystemDLL("advapi32.dll").NewProc(name)
}

// CheckAccount refuses the system's own accounts, whose names differ by language.
func CheckAccount(name, sid string) error {
	if slices.Contains([]string{"S-1-5-18", "S-1-5-19", "S-1-5-20"}, sid) {
		name = "SYSTEM"
	}
	return checkServiceAccount(name)
}

// CheckPassword logs DOMAIN\name on as a service would. Registering one checks no password.
func CheckPassword(account, password string) error {
	const logonService, defaultProvider = 5, 0
	secret, err := windows.UTF16PtrFromString(password)
	if password == "" || err != nil {
		return fault.New(fault.Usage, "a Windows service needs the password of %s, and none was given", account).
			Hint("type it when asked, or give it on standard input; an account without a password can install without --system")
	}
	domain, name, _ := strings.Cut(account, `\`)
	var token windows.Token
	ok, _, err := advapi("LogonUserW").Call(uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(name))), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(domain))),
		uintptr(unsafe.Pointer(secret)), logonService, defaultProvider, uintptr(unsafe.Pointer(&token)))
	switch {
	case ok != 0:
		_ = token.Close()
	case !errors.Is(err, windows.ERROR_LOGON_TYPE_NOT_GRANTED): // said only of the right password
		return fault.New(fault.Usage, "Windows does not log %s on with that password: %w", account, err).
			Hint("give the account's password, not its PIN; for a Microsoft account, that account's password")
	}
	return nil
}

// HasLogonRight says whether the account itself, apart from its groups, may log on as a service.
func HasLogonRight(sid string) (has bool, err error) {
	err = withPolicy(sid, func(policy uintptr, account *windows.SID) uintptr {
		var rights *windows.NTUnicodeString
		var count uint32
		status, _, _ := advapi("LsaEnumerateAccountRights").Call(policy, uintptr(unsafe.Pointer(account)),
			uintptr(unsafe.Pointer(&rights)), uintptr(unsafe.Pointer(&count)))
		if uint32(status) == 0 {
			has = slices.ContainsFunc(unsafe.Slice(rights, count), func(right windows.NTUnicodeString) bool {
				return windows.UTF16ToString(unsafe.Slice(right.Buffer, right.Length/2)) == serviceLogonRight
			})
			_, _, _ = advapi("LsaFreeMemory").Call(uintptr(unsafe.Pointer(rights)))
		}
		return status
	})
	if errors.Is(err, windows.STATUS_OBJECT_NAME_NOT_FOUND) { // it has no rights of its own
		return false, nil
	}
	return has, err
}

// SetLogonRight gives or takes the right to log on as a service. It is safe to repeat.
func SetLogonRight(sid string, on bool) error {
	right, err := windows.NewNTUnicodeString(serviceLogonRight)
	if err != nil {
		return err
	}
	err = withPolicy(sid, func(policy uintptr, account *windows.SID) (status uintptr) {
		if on {
			status, _, _ = advapi("LsaAddAccountRights").Call(policy, uintptr(unsafe.Pointer(account)), uintptr(unsafe.Pointer(right)), 1)
		} else {
			const allRights = 0
			status, _, _ = advapi("LsaRemoveAccountRights").Call(policy, uintptr(unsafe.Pointer(account)), allRights, uintptr(unsafe.Pointer(right)), 1)
		}
		return status
	})
	if !on && errors.Is(err, windows.STATUS_OBJECT_NAME_NOT_FOUND) {
		return nil
	}
	return err
}

// withPolicy opens this computer's security policy. use returns an NTSTATUS.
func withPolicy(sid string, use func(policy uintptr, account *windows.SID) uintptr) error {
	const createAccount, lookupNames = 0x10, 0x800
	account, err := windows.StringToSid(sid)
	if err != nil {
		return fmt.Errorf("%q is not a SID: %w", sid, err)
	}
	var attributes windows.OBJECT_ATTRIBUTES
	var policy uintptr
	status, _, _ := advapi("LsaOpenPolicy").Call(0, uintptr(unsafe.Pointer(&attributes)), createAccount|lookupNames, uintptr(unsafe.Pointer(&policy)))
	if uint32(status) == 0 {
		status = use(policy, account)
		_, _, _ = advapi("LsaClose").Call(policy)
	}
	if uint32(status) != 0 {
		return fmt.Errorf("the security policy: %w", windows.NTStatus(status))
	}
	return nil
}
