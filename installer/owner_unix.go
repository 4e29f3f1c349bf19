//go:build unix

package installer

import (
	"io/fs"
	"os/exec"
	"syscall"

	"github.com/rulith-dev/rulith/manifest/installed"
)

const hasModes = true

func isRoots(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Uid == 0
}

// A session of its own keeps the account's process from typing into root's terminal.
func runAs(cmd *exec.Cmd, account *installed.Account) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Credential: &syscall.Credential{Uid: uint32(account.UID), Gid: uint32(account.GID)},
		Setsid:     true,
	}
	return nil
}
