//go:build unix

package installed

import "golang.org/x/sys/unix"

func caller() Account { return Account{UID: unix.Geteuid()} }

func onlyRootWrites(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Uid == 0 && stat.Mode&0o022 == 0
}
