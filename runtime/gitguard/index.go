package gitguard

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	maxIndex = 1 << 30
	maxName  = 1 << 16
)

var errHugeIndex = errors.New("it is larger than 1 GiB")

// embedded sweeps the repositories that dir's index names, which `git status`
// enters with or without a .gitmodules. An index grows with the project, so it
// is read only after a command that changed it.
func (w *walk) embedded(top, dir string) {
	if !w.inReach(dir) {
		return
	}
	index := filepath.Join(dir, "index")
	now := revision(index)
	if !w.sweeping {
		w.Indexes[index] = now
	}
	if now == w.Indexes[index] {
		return
	}
	enter := func(name string) {
		if sub := filepath.Join(top, name); w.inProject(sub) && has(sub, ".git") {
			w.checkout(sub)
		}
	}
	// A split index leaves out the name of an entry that replaces a shared one.
	nameless := false
	w.problem(index, readIndex(index, func(name string, gitlink bool) {
		if gitlink {
			nameless = nameless || name == ""
			enter(name)
		}
	}))
	files, err := readDir(dir)
	w.problem(dir, err)
	for _, file := range files {
		if shared := filepath.Join(dir, file.Name()); strings.HasPrefix(file.Name(), "sharedindex.") {
			w.problem(shared, readIndex(shared, func(name string, gitlink bool) {
				if gitlink || nameless {
					enter(name)
				}
			}))
		}
	}
}

// readIndex reads a file as both SHA-1's and SHA-256's, since it does not say
// which it is. The wrong reading soon ends, and at worst names a folder too many.
func readIndex(path string, visit func(name string, gitlink bool)) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // git finds no entry there either
	} else if info.Size() > maxIndex {
		return errHugeIndex
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	for _, hashSize := range []int{20, 32} {
		parseIndex(io.NewSectionReader(f, 0, maxIndex), hashSize, visit)
	}
	return nil
}

// parseIndex follows gitformat-index(5), versions 2 to 4, as far as the entries make sense.
func parseIndex(source io.Reader, hashSize int, visit func(name string, gitlink bool)) {
	const statSize, modeAt, extended, longName, gitlink = 40, 24, 0x4000, 0xfff, 0o16
	r := bufio.NewReaderSize(source, maxName)
	head := make([]byte, statSize+hashSize+2)
	if _, err := io.ReadFull(r, head[:12]); err != nil || string(head[:4]) != "DIRC" {
		return
	}
	compressed := binary.BigEndian.Uint32(head[4:]) == 4
	var name []byte
	for range binary.BigEndian.Uint32(head[8:]) {
		if _, err := io.ReadFull(r, head); err != nil {
			return
		}
		size, flags := len(head), int(binary.BigEndian.Uint16(head[len(head)-2:]))
		if flags&extended != 0 {
			_, _ = r.Discard(2)
			size += 2
		}
		kept := 0
		if compressed {
			if strip := readOffset(r); len(name) > 0 {
				kept = len(name) - strip
			}
		}
		// Git goes by the stated length, wherever the first NUL is.
		rest, err := r.Peek(max(flags&longName-kept, 0) + 1)
		if flags&longName == longName {
			rest, err = r.ReadSlice(0)
		} else if err == nil {
			_, err = r.Discard(len(rest))
		}
		if err != nil || kept < 0 || kept > maxName {
			return
		}
		name = append(name[:kept], rest[:len(rest)-1]...)
		if !compressed {
			_, _ = r.Discard(7 - (size+len(name))%8)
		}
		path, _, _ := strings.Cut(string(name), "\x00")
		visit(path, binary.BigEndian.Uint32(head[modeAt:])>>12&0o17 == gitlink)
	}
}

// readOffset reads git's own kind of varint, and stops once it is past any name's length.
func readOffset(r io.ByteReader) int {
	n := -1
	for more := true; more && n <= maxName; {
		c, _ := r.ReadByte()
		n, more = (n+1)<<7|int(c&0x7f), c&0x80 != 0
	}
	return n
}
