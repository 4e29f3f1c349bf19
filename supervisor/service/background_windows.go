package service

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/manifest/installed"
)

// detach parts cmd from this console and its Ctrl-C.
func detach(cmd *exec.Cmd, as *installed.Account) error {
	if as != nil {
		return errors.New("only a service can run as another account on Windows")
	}
	cmd.Dir = os.Getenv("SystemRoot")
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
	return nil
}
