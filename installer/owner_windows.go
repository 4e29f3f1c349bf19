package installer

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/internal/winsec"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/service"
)

const (
	hasModes    = false
	howToBeRoot = `run it in a terminal opened with "Run as administrator"`
)

func isRoots(fs.FileInfo) bool { return false }

// isOnlyRoots holds the nearest folder above a missing system folder to the same rule, since that will inherit from it.
func isOnlyRoots(path, system string) bool {
	missing := missingFolders(system)
	inherited := len(missing) > 0 && folders.Within(folders.Real(path), folders.Real(filepath.Dir(missing[0])))
	return privilege.Guards(path, inherited || folders.Within(folders.Real(path), folders.Real(system)))
}

// isNamed takes the name with or without its domain.
func isNamed(a *installed.Account, name string) bool {
	_, short, _ := strings.Cut(a.Name, `\`)
	return strings.EqualFold(name, a.Name) || strings.EqualFold(strings.TrimPrefix(name, `.\`), short)
}

// chooseAccount is the installing account: elevation changes the rights, not the account.
func chooseAccount(_ context.Context, o Options) (*installed.Account, error) {
	sid, err := privilege.SID()
	if err != nil {
		return nil, err
	}
	account := &installed.Account{Name: winsec.Name(sid), UID: -1, GID: -1, SID: sid, User: o.Layout.User, Home: o.Layout.Home, Data: o.Layout.Data}
	if o.User != "" && !isNamed(account, o.User) {
		return nil, fault.New(fault.Usage, "on Windows the service runs as the account that installs it, which is %s, not %s", account.Name, o.User).
			Hint("leave out --user, or sign in as %s and install there; without --system that needs no administrator", o.User)
	}
	return account, osservice.CheckAccount(account.Name, sid)
}

// preparePassword asks now if the service is sure to be registered, so that a wrong password changes nothing.
func (in *install) preparePassword(ctx context.Context) error {
	account := in.record.Account
	in.password = sync.OnceValues(func() (password string, err error) {
		if in.Terminal.Password != nil {
			if password, err = in.Terminal.Password(ctx, account.Name); err != nil {
				return "", err
			}
		}
		return password, osservice.CheckPassword(account.Name, password)
	})
	if err := checkIsCaller(account); err != nil || in.NoService || in.DryRun {
		return err
	}
	state, err := service.Spec(in.Layout, &in.record).State(ctx)
	if err == nil && state.Phase == osservice.Missing {
		_, err = in.password()
	}
	return err
}

func (in *install) allowServiceLogon(ctx context.Context) error {
	if in.NoService || in.record.Service != installed.ServiceSystem {
		return nil
	}
	account := in.record.Account
	if has, err := osservice.HasLogonRight(account.SID); has || err != nil {
		return err
	}
	entry := ledger.Entry{Kind: kindLogonRight, Path: account.Name, Value: account.SID}
	what := "give " + account.Name + " the right to log on as a service"
	if !winsec.Enforced && in.hasEntry(entry) {
		what = "" // Wine accepts the right and forgets it
	}
	return in.apply(ctx, change{what: what, entries: []ledger.Entry{entry}, do: func() error { return osservice.SetLogonRight(account.SID, true) }})
}

func checkIsCaller(account *installed.Account) error {
	if account.IsCaller() {
		return nil
	}
	return fault.New(fault.Usage, "the --system install runs as %s, and only that account can change it", account.Name).
		Hint("sign in as %s, and %s", account.Name, howToBeRoot)
}

// The environment stays, since it is the account's own.
func outputAs(cmd *exec.Cmd, account *installed.Account, _ func(string) string) ([]byte, error) {
	if err := checkIsCaller(account); err != nil {
		return nil, err
	}
	token, err := privilege.Shed()
	if err != nil {
		return nil, err
	}
	defer token.Close()
	// A console of its own keeps it from typing into the administrator's.
	cmd.SysProcAttr = &syscall.SysProcAttr{Token: syscall.Token(token), CreationFlags: windows.CREATE_NO_WINDOW}
	cmd.Dir, cmd.Env = account.User, os.Environ()
	return cmd.Output()
}
