//go:build unix

package release

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// folder is an open folder.
type folder struct {
	*os.File
	fd int
}

// file is a bare descriptor. An os.File would cost several more system calls
// for each file, to offer it to the poller.
type file int

const noFile file = -1

func openFolder(path string) (folder, error) { return openFolderAt(unix.AT_FDCWD, path, path, 0) }

func (d folder) openFolder(name string) (folder, error) {
	return openFolderAt(d.fd, name, d.Name()+"/"+name, unix.O_NOFOLLOW)
}

func openFolderAt(parent int, name, path string, flags int) (folder, error) {
	fd, err := openAt(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|flags, 0)
	if err != nil {
		return folder{}, err
	}
	return folder{os.NewFile(uintptr(fd), path), fd}, nil
}

// open refuses whatever is no regular file by now, and does not wait on a pipe.
func (d folder) open(name string) (f file, size int64, executable bool, err error) {
	fd, err := openAt(d.fd, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return noFile, 0, false, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = errNotRegular
	}
	if err != nil {
		unix.Close(fd)
		return noFile, 0, false, err
	}
	return file(fd), stat.Size, stat.Mode&unix.S_IXUSR != 0, nil
}

// create gives the new file exactly mode, whatever the umask.
func (d folder) create(name string, mode fs.FileMode) (file, error) {
	fd, err := openAt(d.fd, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, uint32(mode))
	if err != nil {
		return noFile, err
	}
	// Looking is far cheaper than changing, which goes through the journal.
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && fs.FileMode(stat.Mode&0o7777) == mode {
		return file(fd), nil
	}
	if err := unix.Fchmod(fd, uint32(mode)); err != nil {
		unix.Close(fd)
		return noFile, &fs.PathError{Op: "chmod", Path: name, Err: err}
	}
	return file(fd), nil
}

func openAt(parent int, name string, flags int, mode uint32) (int, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(parent, name, flags|unix.O_CLOEXEC, mode) })
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return fd, nil
}

func (f file) Read(p []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(f), p) })
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (f file) Write(p []byte) (done int, err error) {
	for done < len(p) && err == nil {
		var n int
		n, err = retry(func() (int, error) { return unix.Write(int(f), p[done:]) })
		done += n
	}
	return done, err
}

func (f file) Close() error { return unix.Close(int(f)) }

// retry repeats a call that one of the Go runtime's signals interrupted, as
// happens on network and FUSE file systems.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
	}
}

func isShortage(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM)
}
