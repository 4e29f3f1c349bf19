package protect

import (
	"cmp"
	"fmt"

	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// windowsFacts is what Windows says of one file or folder.
type windowsFacts struct {
	winsec.Descriptor
	account                        string
	keepsACLs, linked, top, folder bool
}

// judgeWindows is nil for what is protected. nameOf turns a SID into an account's name.
func judgeWindows(root, path string, f windowsFacts, nameOf func(sid string) string) (flaw *Flaw, mendable bool) {
	switch {
	case !f.keepsACLs:
		return &Flaw{Path: path, Cause: "its file system keeps no permissions", Fix: "set RULITH_HOME to a folder on an NTFS drive"}, false
	case !f.OwnedBy(f.account):
		return &Flaw{
			Path:  path,
			Cause: fmt.Sprintf("it belongs to %s, not to %s", nameOf(f.Owner), nameOf(f.account)),
			Fix:   fmt.Sprintf("take the folder over with `takeown /r /f %s`, as an administrator", printable.PowerShellWord(root)),
		}, false
	case f.linked && !f.folder:
		return &Flaw{
			Path:  path,
			Cause: "it has another name (a hard link)",
			Fix:   fmt.Sprintf("find the other name with `fsutil hardlink list %s` and remove it", printable.PowerShellWord(path)),
		}, false
	}
	if cause := cmp.Or(f.AccessFlaw(f.account, f.top), f.LabelFlaw(f.folder)); cause != "" {
		return &Flaw{Path: path, Cause: cause, Fix: mendHint}, true
	}
	return nil, false
}
