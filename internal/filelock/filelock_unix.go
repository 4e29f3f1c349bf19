//go:build unix

package filelock

import "os"

// Discard is Release that leaves no file behind. A lock file that loses its name while held is safe.
func (l *Lock) Discard() {
	_ = os.Remove(l.file.Path())
	l.Release()
}

func isVanishing(error) bool { return false }
