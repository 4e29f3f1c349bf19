package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

// lowToken is this process's token at low integrity, with no privilege but that
// of passing through folders. Starting a process with it needs no privilege either.
func lowToken() (low windows.Token, err error) {
	var own windows.Token
	const rights = windows.TOKEN_DUPLICATE | windows.TOKEN_QUERY | windows.TOKEN_ADJUST_DEFAULT | windows.TOKEN_ASSIGN_PRIMARY
	if err := windows.OpenProcessToken(windows.CurrentProcess(), rights, &own); err != nil {
		return 0, os.NewSyscallError("OpenProcessToken", err)
	}
	defer own.Close()
	const disableMaxPrivilege = 1
	restrict := windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateRestrictedToken")
	if ok, _, err := restrict.Call(uintptr(own), disableMaxPrivilege, 0, 0, 0, 0, 0, 0, uintptr(unsafe.Pointer(&low))); ok == 0 {
		return 0, os.NewSyscallError("CreateRestrictedToken", err)
	}
	level, err := windows.CreateWellKnownSid(windows.WinLowLabelSid)
	if err == nil {
		label := windows.Tokenmandatorylabel{Label: windows.SIDAndAttributes{Sid: level, Attributes: windows.SE_GROUP_INTEGRITY}}
		err = windows.SetTokenInformation(low, windows.TokenIntegrityLevel, (*byte)(unsafe.Pointer(&label)), label.Size())
	}
	if err != nil {
		_ = low.Close()
		return 0, os.NewSyscallError("SetTokenInformation", err)
	}
	return low, nil
}

// isDenied says whether Windows refuses that token the file, which this process can read.
func isDenied(token windows.Token, path string) (bool, error) {
	if _, err := os.ReadFile(path); err != nil {
		return false, err
	}
	var guise windows.Token
	if err := windows.DuplicateTokenEx(token, windows.TOKEN_IMPERSONATE|windows.TOKEN_QUERY, nil,
		windows.SecurityImpersonation, windows.TokenImpersonation, &guise); err != nil {
		return false, os.NewSyscallError("DuplicateTokenEx", err)
	}
	defer guise.Close()
	opened := make(chan error)
	go func() {
		// Never unlocked: the thread ends with the goroutine, and its guise with it.
		runtime.LockOSThread()
		if err := windows.SetThreadToken(nil, guise); err != nil {
			opened <- errors.New("SetThreadToken: " + err.Error())
			return
		}
		_, err := os.ReadFile(path)
		_ = windows.RevertToSelf()
		opened <- err
	}()
	err := <-opened
	if errors.Is(err, fs.ErrPermission) {
		return true, nil
	}
	return false, err
}
