package installed

import (
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

// Locate turns l into the layout of the --system install, if there is one for
// this account. Root gets the folders of the account that it runs as.
func Locate(l folders.Layout) (folders.Layout, error) { return locate(l, os.Geteuid(), onlyRootWrites) }

func locate(l folders.Layout, uid int, onlyRootWrites func(path string) bool) (folders.Layout, error) {
	system := l
	system.IsSystem = true
	if !exists(system.Record()) {
		return l, nil
	}
	r, err := Load(system)
	if err == nil && r.Account != nil && uid != 0 && uid != r.Account.UID {
		return l, nil
	}
	if err != nil || r.Account == nil {
		// Whose it is cannot be told. An account's own install goes first; anyone
		// else hears of the damage from Load, and root can still repair or remove it.
		if exists(l.Record()) {
			return l, nil
		}
		r = &Record{}
	}
	for _, path := range []string{system.System, system.Record()} {
		if !onlyRootWrites(path) {
			return l, fault.New(fault.Unprotected, "%s belongs to a --system install, but others than root can change it", path).
				Hint("remove %s as root, and install again", system.System)
		}
	}
	if a := r.Account; a != nil && uid == 0 && filepath.IsAbs(a.User) && filepath.IsAbs(a.Home) && filepath.IsAbs(a.Data) {
		system.User, system.Home, system.Data = a.User, a.Home, a.Data
	}
	return system, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
