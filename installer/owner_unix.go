//go:build unix

package installer

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/passwd"
	"github.com/rulith-dev/rulith/manifest/installed"
)

const (
	hasModes    = true
	howToBeRoot = "run it with sudo"
)

func isRoots(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Uid == 0
}

func isOnlyRoots(path, system string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	// In a sticky folder above ours, others can add names but not replace root's.
	harmless := info.Mode()&fs.ModeSymlink != 0 || !folders.Within(path, system) && info.Mode()&fs.ModeSticky != 0
	return isRoots(info) && (harmless || info.Mode().Perm()&0o022 == 0)
}

func isNamed(a *installed.Account, name string) bool { return a.Name == name }

func chooseAccount(ctx context.Context, o Options) (*installed.Account, error) {
	name := cmp.Or(o.User, o.Getenv("SUDO_USER"))
	if name == "" {
		return nil, fault.New(fault.Usage, "nothing says which account should run the service").Hint("add --user NAME")
	}
	u, err := user.Lookup(name)
	if err != nil {
		u, err = passwd.Find(ctx, name)
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "there is no account named %s", name).Hint("name one with --user")
	}
	if info, err := os.Stat(u.HomeDir); err != nil || !info.IsDir() {
		return nil, fault.New(fault.Usage, "%s has no home folder at %s", name, u.HomeDir).Hint("create it: the credentials are kept there")
	}
	l, err := folders.Resolve(func(variable string) string {
		switch variable {
		case "HOME":
			return u.HomeDir
		case "RULITH_HOME", "RULITH_DATA":
			return o.Getenv(variable)
		}
		return ""
	})
	if err != nil {
		return nil, err
	}
	account := &installed.Account{Name: u.Username, User: l.User, Home: l.Home, Data: l.Data}
	if account.UID, err = strconv.Atoi(u.Uid); err == nil {
		account.GID, err = strconv.Atoi(u.Gid)
	}
	return account, err
}

// preparePassword has nothing to ask: root starts any account's programs without one.
func (*install) preparePassword(context.Context) error { return nil }

// allowServiceLogon has nothing to do: every account may run a service.
func (*install) allowServiceLogon(context.Context) error { return nil }

// A session of its own keeps the account's process from typing into root's terminal.
func outputAs(cmd *exec.Cmd, account *installed.Account, getenv func(string) string) ([]byte, error) {
	cmd.Args[0], cmd.Dir = "rulith", "/"
	cmd.Env = []string{"HOME=" + account.User, "USER=" + account.Name, "LOGNAME=" + account.Name, "PATH=" + getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Credential: &syscall.Credential{Uid: uint32(account.UID), Gid: uint32(account.GID)},
		Setsid:     true,
	}
	return cmd.Output()
}
