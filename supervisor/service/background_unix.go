//go:build unix

package service

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"

	"github.com/rulith-dev/rulith/manifest/installed"
)

// detach gives cmd a session of its own, and the account as if that is not nil.
func detach(cmd *exec.Cmd, as *installed.Account) error {
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if as != nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(as.UID), Gid: uint32(as.GID), Groups: groups(as)}
	}
	// os/exec passes on what our own parent left open: a script's lock or pipe would be held for good.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return nil
}

// groups is empty if they cannot be listed, which errs towards less access.
func groups(a *installed.Account) (ids []uint32) {
	names, _ := (&user.User{Username: a.Name, Gid: strconv.Itoa(a.GID)}).GroupIds()
	for _, name := range names {
		if id, err := strconv.ParseUint(name, 10, 32); err == nil {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}

func namelessFile() (*os.File, error) {
	f, err := os.CreateTemp("", "rulith-start-")
	if err == nil {
		_ = os.Remove(f.Name())
	}
	return f, err
}
