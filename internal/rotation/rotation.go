// Package rotation is what Rulith's logs have in common on disk. A log is a
// current file of whole lines and its predecessors, NAME.1 being the latest.
// A kill during a rotation loses no file but the oldest, which was to go.
package rotation

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
)

// Name is the file of that age in the log at path. The current one has age 0.
func Name(path string, age int) string {
	if age == 0 {
		return path
	}
	return path + "." + strconv.Itoa(age)
}

// Rotate makes each file one older, so that there is no current one. Of a log
// that has all its generations, the oldest goes.
func Rotate(path string, generations int) error {
	for age := generations - 1; age > 0; age-- {
		if err := os.Rename(Name(path, age-1), Name(path, age)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// EndsTorn says whether a crash or a full disk left half a line in a file of that size.
func EndsTorn(file io.ReaderAt, size int64) bool {
	var last [1]byte
	_, err := file.ReadAt(last[:], max(size-1, 0))
	return err == nil && last[0] != '\n'
}
