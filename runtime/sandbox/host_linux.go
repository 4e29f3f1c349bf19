package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/runtime/sandbox/inside"
)

func (s Sandbox) landlock() int {
	if s.withoutLandlock {
		return 0
	}
	return inside.LandlockABI()
}

// Gaps is what this kernel leaves open, each with the version that closes it.
func (s Sandbox) Gaps() (gaps []string) {
	for _, gap := range []struct {
		abi  int
		text string
	}{
		{inside.FilesABI, "a secret of another program that is made or replaced while a command runs (Landlock ABI 2, Linux 5.19)"},
		{inside.AbstractSocketsABI, "the host's abstract Unix sockets, unless isolation.network is none (Landlock ABI 6, Linux 6.12)"},
		{inside.PathSocketsABI, "a Unix socket outside /run and /tmp that opens while a command runs (Landlock ABI 9)"},
	} {
		if s.landlock() < gap.abi {
			gaps = append(gaps, gap.text)
		}
	}
	return gaps
}

func (s Sandbox) survey() (host, error) {
	mountinfo, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return host{}, err
	}
	h := host{
		isDir: func(path string) (dir, ok bool) {
			var info unix.Stat_t
			ok = unix.Stat(path, &info) == nil
			return info.Mode&unix.S_IFMT == unix.S_IFDIR, ok
		},
		table:    parseMountTable(string(mountinfo)),
		sockets:  []string{folders.Real("/var/run")},
		resolver: []string{folders.Real("/etc/resolv.conf"), folders.Real("/etc/hosts")},
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(dir) {
		h.sockets = append(h.sockets, folders.Real(dir))
	}
	if s.landlock() >= inside.PathSocketsABI {
		return h, nil
	}
	bound, err := os.ReadFile("/proc/net/unix")
	if err != nil {
		return host{}, err
	}
	// That table lacks sockets of other network namespaces, such as one handed to a container.
	named := []string{os.Getenv("SSH_AUTH_SOCK"), strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")}
	var sockets []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(append(boundSockets(string(bound)), named...)))) {
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 && filepath.IsAbs(path) {
			sockets = append(sockets, folders.Real(path))
		}
	}
	h.sockets = append(h.sockets, h.table.everyName(sockets, h.isDir)...)
	return h, nil
}

// fileID names the file at path. It fails if a link is on the way there, and
// asks the open file about both, so that no swap can come between.
func fileID(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if err := unix.Fstat(fd, &info); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if actual, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)); actual != path {
		return "", &fs.PathError{Op: "open", Path: path, Err: errMoved}
	}
	return inside.FileID(info.Dev, info.Ino), nil
}

func appArmorRestricts() bool {
	value, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	return strings.TrimSpace(string(value)) == "1"
}

// memoryFile is a file with no name, positioned at its start.
func memoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("rulith", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(fd), "memory")
	if _, err := f.WriteAt(content, 0); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}
