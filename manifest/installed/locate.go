package installed

import (
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/privilege"
)

// Locate turns l into the layout of the --system install, if there is one for
// this account. Root gets the folders of the account that it runs as.
func Locate(l folders.Layout) (folders.Layout, error) {
	return locate(l, caller(), privilege.Held(), onlyRootWrites)
}

// IsCaller says whether this process runs as the account.
func (a *Account) IsCaller() bool { return a.is(caller()) }

func (a *Account) is(other Account) bool { return a.UID == other.UID && a.SID == other.SID }

func locate(l folders.Layout, who Account, isRoot bool, onlyRootWrites func(path string) bool) (folders.Layout, error) {
	system := l
	system.IsSystem = true
	if !ondisk.Exists(system.Record()) {
		return l, nil
	}
	r, err := Load(system)
	if err == nil && r.Account != nil && !isRoot && !r.Account.is(who) {
		return l, nil
	}
	if err != nil || r.Account == nil {
		// Whose it is cannot be told. An account's own install goes first; anyone
		// else hears of the damage from Load, and root can still repair or remove it.
		if ondisk.Exists(l.Record()) {
			return l, nil
		}
		r = &Record{}
	}
	for _, path := range []string{system.System, system.Record()} {
		if !onlyRootWrites(path) {
			return l, fault.New(fault.Unprotected, "%s belongs to a --system install, but others than %s can change it", path, privilege.Holder()).
				Hint("remove %s as %s, and install again", system.System, privilege.Holder())
		}
	}
	if a := r.Account; a != nil && isRoot && filepath.IsAbs(a.User) && filepath.IsAbs(a.Home) && filepath.IsAbs(a.Data) {
		system.User, system.Home, system.Data = a.User, a.Home, a.Data
	}
	return system, nil
}
