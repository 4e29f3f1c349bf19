package fault

import (
	"errors"
	"io/fs"
	"os"
)

// Bare is err without the operation and path that package os puts before its
// cause, for a message that names the file in its own words.
func Bare(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	if inner, ok := errors.AsType[*os.LinkError](err); ok {
		return inner.Err
	}
	return err
}
