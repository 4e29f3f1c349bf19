package inside

import (
	"runtime"
	"syscall"
	"unsafe"
)

// check looks at the finished sandbox, before Landlock could mask a fault in it.
func check(plan Plan) (Outcome, string) {
	if fd, err := syscall.Open(plan.Decoy, syscall.O_RDONLY, 0); err == nil {
		_ = syscall.Close(fd)
		return DecoyVisible, "it can read " + plan.Decoy
	}
	if syscall.Getpid() != 1 {
		return DecoyVisible, "it can see the host's processes"
	}
	// bwrap mounts by name. Another command could have swapped a folder for a
	// link meanwhile, and so have had something else mounted, or in another place.
	for i, path := range plan.Mounts {
		var info syscall.Stat_t
		if syscall.Lstat(path, &info) != nil || FileID(info.Dev, info.Ino) != plan.FileIDs[i] || !mayBeMountPoint(0, path) {
			return Moved, path
		}
	}
	return Running, ""
}

// mayBeMountPoint is false only if the kernel says so, which it can since Linux 5.8.
// It asks about a full path, or about fd if the path is empty.
func mayBeMountPoint(fd int, path string) bool {
	const noFollow, emptyPath, mountRoot = 0x100, 0x1000, 0x2000
	var call uintptr
	switch runtime.GOARCH {
	case "amd64":
		call = 332
	case "386":
		call = 383
	case "arm":
		call = 397
	default:
		call = 291
	}
	var statx struct {
		_          uint64
		attributes uint64
		_          [5]uint64
		known      uint64
		_          [24]uint64
	}
	name := append([]byte(path), 0)
	_, _, errno := syscall.Syscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&name[0])), noFollow|emptyPath, 0, uintptr(unsafe.Pointer(&statx)), 0)
	return errno != 0 || statx.known&mountRoot == 0 || statx.attributes&mountRoot != 0
}
