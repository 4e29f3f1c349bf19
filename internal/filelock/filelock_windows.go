package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// Discard is Release that leaves no file behind. Windows deletes no file that
// is open, so this cannot take it from the next holder, who will discard it in turn.
func (l *Lock) Discard() {
	l.Release()
	_ = os.Remove(l.file.Path())
}

// isVanishing says whether an open may have failed only because the file is being deleted.
func isVanishing(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) ||
		errors.Is(err, windows.ERROR_DELETE_PENDING)
}
