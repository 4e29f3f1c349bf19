//go:build unix

package installed

import (
	"os"
	"testing"
)

func TestOnlyRootWrites(t *testing.T) {
	dir := t.TempDir()
	if got := onlyRootWrites(dir); got && os.Geteuid() != 0 {
		t.Error("an ordinary account's folder counts as root's")
	}
	if err := os.Chmod(dir, 0o775); err != nil || onlyRootWrites(dir) {
		t.Errorf("a folder that its group can write counts as root's alone: %v", err)
	}
}
