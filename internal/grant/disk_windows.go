package grant

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/winsec"
)

// UsesLabels says that a grant changes the folder's integrity label.
const UsesLabels = true

func systemDisk() labelDisk { return ntfs{} }

type ntfs struct{}

func identify(dir string) (string, error) {
	o, err := ntfs{}.look(dir)
	return o.id, err
}

func (ntfs) account() (string, error) { return winsec.Account() }

func (ntfs) locate(oldPath, id string) (string, error) { return winsec.Locate(oldPath, id) }

func (ntfs) look(path string) (o object, err error) {
	h, err := winsec.Open(path, windows.READ_CONTROL|windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		return o, err
	}
	defer windows.CloseHandle(h) //nolint:errcheck // only read
	o.path, o.bare, o.excused = path, !winsec.KeepsACLs(h), !winsec.Enforced
	if o.id, o.folder, err = winsec.Identity(h); err == nil && !o.bare {
		o.Descriptor, err = winsec.ReadHandle(h, windows.SE_FILE_OBJECT)
	}
	return o, err
}

func (ntfs) mayLabel(o object) bool {
	return !errors.Is(through(o, windows.WRITE_OWNER, func(windows.Handle) error { return nil }), fs.ErrPermission)
}

func (ntfs) setLabel(o object, sddl string) error {
	return through(o, windows.WRITE_OWNER, func(h windows.Handle) error { return winsec.SetHandleLabel(h, sddl) })
}

func (ntfs) setDACL(o object, sddl string) error {
	return through(o, windows.WRITE_DAC, func(h windows.Handle) error { return winsec.SetHandleDACL(h, sddl) })
}

// through works on the very object that was looked at, whatever a running command swaps in meanwhile.
func through(o object, access uint32, change func(windows.Handle) error) error {
	h, err := winsec.Open(o.path, windows.READ_CONTROL|windows.FILE_READ_ATTRIBUTES|access)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(h) //nolint:errcheck // nothing is buffered
	switch id, _, err := winsec.Identity(h); {
	case err != nil:
		return err
	case id != o.id:
		return errors.New("it was replaced meanwhile")
	}
	return change(h)
}
