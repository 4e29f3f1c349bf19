//go:build unix

package privilege

import "os"

// Held says whether this process is root's.
func Held() bool { return os.Geteuid() == 0 }

// OwnAsRoot has nothing to do: what root creates is root's.
func OwnAsRoot() error { return nil }
