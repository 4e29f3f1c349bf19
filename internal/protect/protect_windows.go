package protect

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// A new folder inherits its protection. Repair gives it to the top one.
func makePrivate(dir string) error { return os.Mkdir(dir, 0o700) }

func inspect(root, path string, info fs.FileInfo) *Flaw {
	facts, err := readFacts(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, windows.ERROR_DELETE_PENDING):
		return nil
	case err != nil:
		if _, gone := os.Lstat(path); errors.Is(gone, fs.ErrNotExist) {
			return nil
		}
		return &Flaw{Path: path, Cause: "it cannot be checked: " + err.Error(), Fix: "give this account access to " + printable.Word(path)}
	case !winsec.Enforced:
		return nil
	}
	facts.top, facts.folder = path == root, info.IsDir()
	flaw, mendable := judgeWindows(root, path, facts, winsec.Name)
	if mendable {
		flaw.mend = func() (string, error) {
			// The access list comes first: it gives the WRITE_OWNER that a label needs.
			if err := winsec.SetDACL(path, winsec.CredentialDACL(facts.account, facts.folder)); err != nil {
				return "", err
			}
			return "closed to other accounts and to commands", winsec.SetLabel(path, winsec.CredentialLabel(facts.folder))
		}
	}
	return flaw
}

func readFacts(path string) (facts windowsFacts, err error) {
	if facts.account, err = winsec.Account(); err != nil {
		return facts, err
	}
	h, err := winsec.Open(path, windows.READ_CONTROL|windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		return facts, err
	}
	defer windows.CloseHandle(h) //nolint:errcheck // only read
	if facts.keepsACLs = winsec.KeepsACLs(h); !facts.keepsACLs {
		return facts, nil
	}
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(h, &info); err != nil {
		return facts, err
	}
	facts.linked = info.NumberOfLinks > 1
	facts.Descriptor, err = winsec.ReadHandle(h, windows.SE_FILE_OBJECT)
	return facts, err
}
