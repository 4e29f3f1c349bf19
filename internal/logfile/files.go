package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/rulith-dev/rulith/internal/rotation"
)

// The current file and its predecessors, NAME.1 to NAME.7, hold 32 MiB at most.
const (
	generations = 8
	maxFileSize = 4 << 20
)

// files appends to a log on disk. It opens the file for each batch, so the log
// comes back by itself after someone deletes it.
type files struct {
	path    string
	maxSize int64
}

func (f files) open() (*os.File, error) {
	if info, err := os.Lstat(f.path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", f.path)
	}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// The umask may have taken the owner's own rights.
	if err := file.Chmod(0o600); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// check makes sure that the log can be written, and is ours to add to.
func (f files) check() error {
	file, err := f.open()
	if err != nil {
		return err
	}
	defer file.Close()
	first, _ := bufio.NewReader(file).ReadSlice('\n')
	return checkFormat(f.path, string(first))
}

// write adds whole lines, and returns those that it could not.
func (f files) write(lines []byte) (unwritten []byte, err error) {
	for len(lines) > 0 && err == nil {
		var n int
		n, err = f.fill(lines)
		if lines = lines[n:]; len(lines) > 0 && err == nil {
			err = rotation.Rotate(f.path, generations)
		}
	}
	return lines, err
}

// fill adds as many lines as the current file has room for.
func (f files) fill(lines []byte) (n int, err error) {
	file, err := f.open()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	size, lead := info.Size(), ""
	if size == 0 {
		lead = header
	} else if rotation.EndsTorn(file, size) {
		lead = "\n"
	}
	room := max(f.maxSize-size-int64(len(lead)), 0)
	n = bytes.LastIndexByte(lines[:min(int64(len(lines)), room)], '\n') + 1
	if n == 0 {
		return 0, nil
	}
	if _, err := file.WriteAt(append([]byte(lead), lines[:n]...), size); err != nil {
		_ = file.Truncate(size)
		return 0, err
	}
	return n, nil
}
