package textfile

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// A file that is being renamed into place cannot be opened for a moment.
func open(path string) (*os.File, error) {
	for wait := time.Millisecond; ; wait *= 2 {
		f, err := os.Open(path)
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) || wait > time.Second {
			return f, err
		}
		time.Sleep(wait)
	}
}
