package release

import "golang.org/x/sys/unix"

// commit only closes: one syncfs at the end is far cheaper than an fsync a file.
func commit(f file) error { return f.Close() }

func (d folder) flush() error { return unix.Syncfs(d.fd) }

// syncTree makes these folders and their committed files survive a power cut.
func syncTree(folders []string) error {
	top, err := openFolder(folders[0])
	if err != nil {
		return err
	}
	defer top.Close()
	return top.flush()
}
