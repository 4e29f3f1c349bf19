package folders

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Spelled is path, which has no link in it, by the name that the disk has for it.
func Spelled(path string) string { return speller{storedName, sameFile}.spell(path) }

// storedName opens nothing, so it needs no right to read and cannot block on a pipe.
func storedName(path string) string {
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return ""
	}
	request := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_NAME}
	var reply struct {
		_      uint32 // the reply's size
		offset int32  // of the name, from this field
		_      uint32 // the name's length
		name   [3*255 + 1]byte
	}
	//nolint:staticcheck,gosec // x/sys does not wrap getattrlist
	_, _, errno := unix.Syscall6(unix.SYS_GETATTRLIST, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&request)),
		uintptr(unsafe.Pointer(&reply)), unsafe.Sizeof(reply), unix.FSOPT_NOFOLLOW, 0)
	if errno != 0 || reply.offset != 8 {
		return ""
	}
	return unix.ByteSliceToString(reply.name[:])
}

func sameFile(a, b string) bool {
	one, errA := os.Lstat(a)
	other, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(one, other)
}
