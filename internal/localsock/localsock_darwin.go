package localsock

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// alias is a short name for dir: a link in a private folder. TMPDIR may itself
// be too long, so the folder is made in /tmp.
func alias(dir string) (name string, release func(), err error) {
	private, err := os.MkdirTemp("/tmp", "rulith")
	if err != nil {
		return "", nil, err
	}
	release = func() { _ = os.RemoveAll(private) }
	name = filepath.Join(private, "d")
	if err := os.Symlink(dir, name); err != nil {
		release()
		return "", nil, err
	}
	return name, release, nil
}

func peerUID(fd int) (int, error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(cred.Uid), nil
}
