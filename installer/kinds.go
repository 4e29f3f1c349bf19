package installer

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/removal"
)

// The changes that an install writes down. These names are stored.
const (
	kindFolder     ledger.Kind = "folder"      // made by us, and shared with others
	kindTree       ledger.Kind = "tree"        // a folder with nothing in it but Rulith's
	kindFound      ledger.Kind = "found"       // a folder that was there before; Earlier is its mode
	kindUserUnit   ledger.Kind = "user-unit"   // Value is the account's home folder
	kindSystemUnit ledger.Kind = "system-unit" // the same, for the system's manager
	kindLinger     ledger.Kind = "linger"      // was off; Path is the account's name
	kindLogonRight ledger.Kind = "logon-right" // to log on as a Windows service, which it lacked; Path is its name, Value its SID
	kindAccount    ledger.Kind = "account"     // the account of a --system install; Value is it, as JSON

	absent = "absent"
)

// kind is how to tell the user about undoing an entry, and how to undo it.
type kind struct {
	describe func(ledger.Entry) string // "" if nothing is left to undo
	undo     func(context.Context, ledger.Entry) error
}

func kinds() map[ledger.Kind]kind {
	there := func(e ledger.Entry) bool { return ondisk.Exists(e.Path) }
	silent := func(ledger.Entry) string { return "" }
	unit := kind{when(unitRemains, "stop and remove the service"), func(ctx context.Context, e ledger.Entry) error {
		return unitSpec(e).Remove(ctx)
	}}
	all := map[ledger.Kind]kind{
		kindFolder:     {silent, undoFolder},
		kindFound:      {silent, undoFound},
		kindAccount:    {silent, func(context.Context, ledger.Entry) error { return nil }},
		kindUserUnit:   unit,
		kindSystemUnit: unit,
		kindTree:       {when(there, "remove"), func(_ context.Context, e ledger.Entry) error { return removal.Tree(e.Path) }},
		kindLogonRight: {
			func(e ledger.Entry) string { return "take the right to log on as a service from " + e.Path },
			func(_ context.Context, e ledger.Entry) error { return osservice.SetLogonRight(e.Value, false) },
		},
		kindLinger: {func(e ledger.Entry) string { return "turn linger off for " + e.Path }, undoLinger},
	}
	maps.Copy(all, pathKinds())
	return all
}

// when describes an undo by its action, as long as the change stands.
func when(stands func(ledger.Entry) bool, action string) func(ledger.Entry) string {
	return func(e ledger.Entry) string {
		if stands(e) {
			return action + " " + e.Path
		}
		return ""
	}
}

func undoers() ledger.Undoers {
	all := ledger.Undoers{}
	for name, k := range kinds() {
		all[name] = k.undo
	}
	return all
}

// among selects these entries from a ledger.
func among(entries []ledger.Entry) func(ledger.Entry) bool {
	return func(e ledger.Entry) bool { return slices.ContainsFunc(entries, e.Is) }
}

func undoFolder(_ context.Context, e ledger.Entry) error {
	if ondisk.IsFolder(e.Path) && os.Remove(e.Path) != nil {
		return ledger.ErrKeep
	}
	return nil
}

func undoFound(_ context.Context, e ledger.Entry) error {
	perm, err := strconv.ParseUint(e.Earlier, 8, 9)
	if err != nil {
		return err
	}
	info, err := os.Stat(e.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().Perm() == fs.FileMode(perm) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(e.Path, info.Mode()&^fs.ModePerm|fs.FileMode(perm))
}

func undoLinger(ctx context.Context, e ledger.Entry) error {
	if on, err := osservice.Lingers(ctx, e.Path); err == nil && !on {
		return nil
	}
	return osservice.SetLinger(ctx, e.Path, false)
}
