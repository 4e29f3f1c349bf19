package service

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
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

// namelessFile has a name on Windows, but only for as long as it is open.
func namelessFile() (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), "rulith-start-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
