package installer

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// prepareSystem settles whose install this is, and that its folder is safe for root.
func (in *install) prepareSystem(ctx context.Context) error {
	if os.Geteuid() != 0 {
		return fault.New(fault.Usage, "a --system install needs root").Hint("run it with sudo, or leave out --system")
	}
	if err := checkRootOwns(in.Layout); err != nil {
		return err
	}
	account := systemAccount(in.Layout)
	switch name := cmp.Or(in.User, in.Getenv("SUDO_USER")); {
	case account != nil && in.User != "" && in.User != account.Name:
		return fault.New(fault.Usage, "the install in %s runs as %s, not %s", in.Layout.System, account.Name, in.User).
			Hint("run `sudo rulith uninstall` first")
	case account != nil:
	case name == "":
		return fault.New(fault.Usage, "nothing says which account should run the service").Hint("add --user NAME")
	default:
		var err error
		if account, err = lookUpAccount(ctx, name, in.Getenv); err != nil {
			return err
		}
	}
	in.record.Account, in.Layout = account, systemLayout(in.Layout, account)
	return nil
}

func systemLayout(l folders.Layout, a *installed.Account) folders.Layout {
	return folders.Layout{User: a.User, Home: a.Home, Data: a.Data, System: l.System, IsSystem: true}
}

// systemAccount is whom the --system install serves: by its record or, failing that, by root's ledger.
func systemAccount(l folders.Layout) *installed.Account {
	l.IsSystem = true
	if record, err := installed.Load(l); err == nil && record.Account != nil {
		return record.Account
	}
	entries, _ := ledgerOf(l, true).Entries()
	for _, entry := range entries {
		if account := new(installed.Account); entry.Kind == kindAccount && json.Unmarshal([]byte(entry.Value), account) == nil {
			return account
		}
	}
	return nil
}

func accountEntry(a *installed.Account) (ledger.Entry, error) {
	value, err := json.Marshal(a)
	return ledger.Entry{Kind: kindAccount, Path: a.Name, Value: string(value)}, err
}

func lookUpAccount(ctx context.Context, name string, getenv func(string) string) (*installed.Account, error) {
	u, err := user.Lookup(name)
	if err != nil {
		// Without cgo, Go reads only /etc/passwd and misses a directory's accounts.
		line, _ := exec.CommandContext(ctx, "getent", "passwd", "--", name).Output()
		fields := strings.Split(string(line), ":")
		if len(fields) != 7 {
			return nil, fault.New(fault.Usage, "there is no account named %s", name).Hint("name one with --user")
		}
		u = &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3], HomeDir: fields[5]}
	}
	if info, err := os.Stat(u.HomeDir); err != nil || !info.IsDir() {
		return nil, fault.New(fault.Usage, "%s has no home folder at %s", name, u.HomeDir).Hint("create it: the credentials are kept there")
	}
	l, err := folders.Resolve(func(variable string) string {
		switch variable {
		case "HOME":
			return u.HomeDir
		case "RULITH_HOME", "RULITH_DATA":
			return getenv(variable)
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

// checkRootOwns refuses a system folder that anyone but root could change or swap for another.
func checkRootOwns(l folders.Layout) error {
	l.IsSystem = true
	paths := []string{l.Releases(), l.Binary(), l.Record(), l.SystemLedger()}
	for _, path := range paths {
		for _, name := range []string{path, folders.Real(path)} {
			for ; ; name = filepath.Dir(name) {
				if info, err := os.Lstat(name); err == nil && !isOnlyRoots(info, folders.Within(name, l.System)) {
					return fault.New(fault.Unprotected, "%s can be changed by others than root, so %s cannot hold a --system install", name, l.System).
						Hint("make it root's and take away others' right to write, or set RULITH_SYSTEM to another folder")
				}
				if name == filepath.Dir(name) {
					break
				}
			}
		}
	}
	return nil
}

func isOnlyRoots(info fs.FileInfo, inside bool) bool {
	// In a sticky folder above ours, others can add names but not replace root's.
	harmless := info.Mode()&fs.ModeSymlink != 0 || !inside && info.Mode()&fs.ModeSticky != 0
	return isRoots(info) && (harmless || info.Mode().Perm()&0o022 == 0)
}
