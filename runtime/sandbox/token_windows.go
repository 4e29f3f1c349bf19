package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/privilege"
)

// lowToken is this account's token at low integrity. A low level alone would leave
// the Administrators group to a command from an elevated terminal, and with it
// every other account's files.
func lowToken() (windows.Token, error) {
	low, err := privilege.Shed()
	if err != nil {
		return 0, err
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
