package grant

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identify leaves out the device, whose number may change with a reboot. APFS never gives out an inode twice.
func identify(dir string) (string, error) {
	var st unix.Stat_t
	err := unix.Stat(dir, &st)
	return fmt.Sprint(st.Ino), err
}
