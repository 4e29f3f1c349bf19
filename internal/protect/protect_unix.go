//go:build unix

package protect

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/rulith-dev/rulith/internal/printable"
)

func makePrivate(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	return dropInherited(dir)
}

func inspect(root, path string, info fs.FileInfo) *Flaw {
	stat := info.Sys().(*syscall.Stat_t)
	return beyondMode(path, info.Mode(), judge(root, path, info.Mode(), int(stat.Uid), os.Geteuid(), stat.Nlink > 1))
}

// On Linux the group bits are also the mask of a POSIX ACL, so clearing them
// switches off every entry that names someone else.
func judge(root, path string, mode fs.FileMode, owner, self int, linked bool) *Flaw {
	want := fs.FileMode(0o600)
	if mode.IsDir() {
		want = 0o700
	}
	switch {
	case owner != self:
		return &Flaw{
			Path:  path,
			Cause: fmt.Sprintf("it belongs to %s, not to %s", accountName(owner), accountName(self)),
			Fix:   ownerFix(root, path, owner, self),
		}
	case mode.IsRegular() && linked:
		return &Flaw{
			Path:  path,
			Cause: "it has another name (a hard link), under which it is not hidden",
			Fix:   fmt.Sprintf("find the other name with `find ~ -samefile %s` and remove it", printable.Word(path)),
		}
	case !mode.IsDir() && !mode.IsRegular():
		return nil
	case mode.Perm()&0o077 != 0, mode.IsDir() && mode.Perm() != want:
		return &Flaw{
			Path:  path,
			Cause: fmt.Sprintf("its mode is %04o, not %04o", mode.Perm(), want),
			Fix:   mendHint,
			mend: func() (string, error) {
				return fmt.Sprintf("mode %04o is now %04o", mode.Perm(), want), chmodWithin(root, path, want)
			},
		}
	}
	return nil
}

// ownerFix never advises root to take an account's folder, which would lock its service out, nor an account to become root.
func ownerFix(root, path string, owner, self int) string {
	takeOver := fmt.Sprintf("take the folder over with `sudo chown -R %s %s`", accountName(self), printable.Word(root))
	switch {
	case path != root || owner == 0:
		return takeOver
	case self == 0:
		return fmt.Sprintf("run rulith as %s, without sudo", accountName(owner))
	}
	return fmt.Sprintf("run rulith as %s, or %s", accountName(owner), takeOver)
}

// While a folder is open to others, they could swap a file for a link that leads out.
func chmodWithin(root, path string, mode fs.FileMode) error {
	if path == root {
		return os.Chmod(root, mode)
	}
	dir, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer dir.Close()
	rel, err := filepath.Rel(root, path)
	if err != nil {
		return err
	}
	return dir.Chmod(rel, mode)
}

func accountName(uid int) string {
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return account.Username
	}
	return strconv.Itoa(uid)
}
