package installer

import (
	"errors"
	"io/fs"
	"os/exec"

	"github.com/rulith-dev/rulith/manifest/installed"
)

const hasModes = false

func isRoots(fs.FileInfo) bool { return false }

func runAs(*exec.Cmd, *installed.Account) error {
	return errors.New("acting as another account is not supported on Windows")
}
