package installer

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// prepareSystem settles whose install this is, and that its folder is safe for root.
func (in *install) prepareSystem(ctx context.Context) error {
	if !privilege.Held() {
		return fault.New(fault.Usage, "a --system install needs %s", privilege.Holder()).Hint("%s, or leave out --system", howToBeRoot)
	}
	if err := privilege.OwnAsRoot(); err != nil {
		return err
	}
	if err := checkRootOwns(in.Layout); err != nil {
		return err
	}
	account := systemAccount(in.Layout)
	switch {
	case account != nil && in.User != "" && !isNamed(account, in.User):
		return fault.New(fault.Usage, "the install in %s runs as %s, not %s", in.Layout.System, account.Name, in.User).
			Hint("%s first", privilege.Advice("rulith uninstall"))
	case account == nil:
		var err error
		if account, err = chooseAccount(ctx, in.Options); err != nil {
			return err
		}
	}
	in.record.Account, in.Layout = account, systemLayout(in.Layout, account)
	if in.upgrading {
		return nil
	}
	return in.preparePassword(ctx)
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

// checkRootOwns refuses a system folder that anyone but root could change or swap for another.
func checkRootOwns(l folders.Layout) error {
	l.IsSystem = true
	paths := []string{l.Releases(), l.Binary(), l.Record(), l.SystemLedger()}
	for _, path := range paths {
		for _, name := range []string{path, folders.Real(path)} {
			for ; ; name = filepath.Dir(name) {
				if ondisk.Exists(name) && !isOnlyRoots(name, l.System) {
					return fault.New(fault.Unprotected, "%s can be changed by others than %s, so %s cannot hold a --system install", name, privilege.Holder(), l.System).
						Hint("make it %s's and take away others' right to write, or set RULITH_SYSTEM to another folder", privilege.Holder())
				}
				if name == filepath.Dir(name) {
					break
				}
			}
		}
	}
	return nil
}
