//go:build unix

package lineage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

const format = "rulith-tree/1"

// record is a keeper's Tree on disk, for whoever must end it from outside or
// after the keeper's death.
type record struct {
	Format string `json:"format"`
	Tree
}

// The name follows from the keeper alone, since its readers share no
// environment. An isolated command cannot write there, and a restart empties it.
func pathOf(root ID) string { return fmt.Sprintf("/tmp/rulith-tree-%d-%d", root.PID, root.Start) }

// Save stores t, unless it is stored already.
func (t *Tree) Save() error {
	text, err := json.Marshal(record{format, *t})
	if old, _ := read(t.Root); err != nil || bytes.Equal(old, text) {
		return err
	}
	// Not through atomicfile: this follows each fork, and need not outlast a power cut.
	f, err := os.CreateTemp("/tmp", "rulith-tree-new")
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), pathOf(t.Root))
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// Load is what root has saved. Only a keeper saves; of any other, nothing is known.
func Load(root ID) (t Tree, saved bool, err error) {
	text, err := read(root)
	if text == nil || err != nil {
		return Tree{Root: root}, false, err
	}
	var r record
	if json.Unmarshal(text, &r) != nil || r.Format != format || r.Root != root {
		return Tree{Root: root}, false, fmt.Errorf("%s is not a %s record of that process: upgrade Rulith, or delete the file", pathOf(root), format)
	}
	return r.Tree, true, nil
}

// Forget removes what root has saved.
func Forget(root ID) { _ = os.Remove(pathOf(root)) }

// read passes over what another account may have written: a record says whom to kill.
func read(root ID) ([]byte, error) {
	f, err := os.OpenFile(pathOf(root), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ELOOP) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() || info.Mode() != 0o600 {
		return nil, nil
	}
	return io.ReadAll(f)
}
