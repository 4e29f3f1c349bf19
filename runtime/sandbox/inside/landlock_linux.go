package inside

import (
	"syscall"
	"unsafe"
)

// The ABI versions that matter here.
const (
	// FilesABI is the first that lets a file move between folders, without which builds fail.
	FilesABI           = 2
	truncateABI        = 3
	AbstractSocketsABI = 6
	PathSocketsABI     = 9
)

// From linux/landlock.h.
const (
	sysCreateRuleset, sysAddRule, sysRestrictSelf = 444, 445, 446

	writeFile   = 1 << 1
	readFile    = 1 << 2
	changeNames = 1<<14 - 1<<4 // remove, make and move every kind of entry
	truncate    = 1 << 14
	// resolveUnix concerns only sockets that were made outside the sandbox.
	resolveUnix   = 1 << 16
	scopeAbstract = 1 << 0

	openPath = 0x200000 // O_PATH
)

// LandlockABI is the kernel's version of Landlock, or 0.
func LandlockABI() int {
	const version = 1
	abi, _, errno := syscall.RawSyscall(sysCreateRuleset, 0, 0, version)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

type ruleset int

// restrict closes the host's sockets, and repeats the mounts' rules for what
// mounts miss: a FIFO, writes to a later mount, and a secret that appears later.
func restrict(plan Plan) error {
	if plan.Landlock < FilesABI {
		return nil
	}
	var write uint64 = writeFile
	if plan.Landlock >= truncateABI {
		write |= truncate
	}
	handled := struct{ files, network, scoped uint64 }{files: readFile | write | changeNames}
	if plan.Landlock >= AbstractSocketsABI {
		handled.scoped = scopeAbstract
	}
	if plan.Landlock >= PathSocketsABI {
		handled.files |= resolveUnix
	}
	fd, _, errno := syscall.RawSyscall(sysCreateRuleset, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	rules := ruleset(fd)
	for _, dir := range plan.Screened {
		rules.allowEntries(dir, plan)
	}
	for _, path := range plan.Readable {
		rules.allowPath(path, readFile)
	}
	for _, path := range plan.Writable {
		rules.allowPath(path, readFile|write|changeNames)
	}
	// Opening /dev/stdout opens anew the file that the caller redirected to.
	rules.allowStream(0, readFile)
	rules.allowStream(1, write)
	rules.allowStream(StderrFD, write)

	// bwrap has set no_new_privs, which this needs.
	if _, _, errno := syscall.RawSyscall(sysRestrictSelf, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allow ignores failure, which only leaves more closed.
func (r ruleset) allow(fd int, access uint64) {
	const pathBeneath = 1
	rule := struct {
		access uint64
		fd     int32
	}{access, int32(fd)}
	_, _, _ = syscall.RawSyscall6(sysAddRule, uintptr(r), pathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}

func (r ruleset) allowPath(path string, access uint64) {
	if fd, err := syscall.Open(path, openPath|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0); err == nil {
		r.allow(fd, access)
		_ = syscall.Close(fd)
	}
}

// allowCover passes over a secret that was made or replaced too late for a mount to lie on it.
func (r ruleset) allowCover(path string) {
	if fd, err := syscall.Open(path, openPath|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0); err == nil {
		if mayBeMountPoint(fd, "") {
			r.allow(fd, readFile)
		}
		_ = syscall.Close(fd)
	}
}

func (r ruleset) allowStream(fd int, access uint64) {
	var info syscall.Stat_t
	if syscall.Fstat(fd, &info) == nil && info.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		r.allow(fd, access)
	}
}

// allowEntries lets the command read what dir holds now. Where that is a
// secret, the rule lands on its cover.
func (r ruleset) allowEntries(dir string, plan Plan) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer syscall.Close(fd)
	if dir == "/" {
		dir = ""
	}
	var buffer [8192]byte
	for {
		n, _ := syscall.ReadDirent(fd, buffer[:])
		if n <= 0 {
			return
		}
		_, _, names := syscall.ParseDirent(buffer[:n], -1, nil)
		for _, name := range names {
			switch path := dir + "/" + name; {
			case holds(plan.Screened, path):
			case holds(plan.Secrets, path):
				r.allowCover(path)
			default:
				r.allowPath(path, readFile)
			}
		}
	}
}

func holds(list []string, s string) bool {
	for _, item := range list {
		if item == s {
			return true
		}
	}
	return false
}
