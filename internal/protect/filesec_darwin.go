package protect

import (
	"errors"
	"io/fs"
	"unsafe"

	"golang.org/x/sys/unix"
)

// beyondMode adds to byMode what a mode does not show on macOS.
func beyondMode(path string, mode fs.FileMode, byMode *Flaw) *Flaw {
	if mode.IsDir() {
		var volume unix.Statfs_t
		if err := unix.Statfs(path, &volume); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return &Flaw{Path: path, Cause: "its volume cannot be checked: " + err.Error(), Fix: "set RULITH_HOME to a folder on a local disk"}
		}
		if flaw := judgeVolume(path, unix.ByteSliceToString(volume.Mntonname[:]), volume.Flags); flaw != nil {
			return flaw
		}
	}
	return judgeExtendedACL(path, byMode, readExtendedACL, writeExtendedACL)
}

// dropInherited takes from a new folder the access that its parent handed down.
func dropInherited(dir string) error {
	acl, err := readExtendedACL(dir)
	if kept := acl.denials(); len(kept.entries) < len(acl.entries) {
		return writeExtendedACL(dir, kept)
	}
	return err
}

func securityAttribute() *unix.Attrlist {
	return &unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_EXTENDED_SECURITY}
}

func readExtendedACL(path string) (extendedACL, error) {
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return extendedACL{}, err
	}
	var reply [4 + attrReference + filesecHeader + aclMostEntries*aclEntrySize]byte
	//nolint:staticcheck,gosec // x/sys wraps setattrlist, but not getattrlist
	_, _, errno := unix.Syscall6(unix.SYS_GETATTRLIST, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(securityAttribute())),
		uintptr(unsafe.Pointer(&reply)), uintptr(len(reply)), unix.FSOPT_NOFOLLOW|unix.FSOPT_REPORT_FULLSIZE, 0)
	switch errno {
	case 0:
		return parseExtendedACL(reply[:])
	case unix.ENOENT: // a temporary file that has gone since it was listed
		return extendedACL{}, nil
	}
	return extendedACL{}, errno
}

func writeExtendedACL(path string, acl extendedACL) error {
	return unix.Setattrlist(path, securityAttribute(), acl.request(), unix.FSOPT_NOFOLLOW)
}
