package release

import (
	"sync/atomic"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

// tally counts a release against the limits by the sizes that it declares, so
// that one past them is refused before those bytes are read.
type tally struct{ files, folders, bytes atomic.Int64 }

func (t *tally) addFile(name string, size int64) error {
	if t.files.Add(1) > manifest.MaxFiles {
		return pastLimit("it holds more than %d files", manifest.MaxFiles)
	}
	if size < 0 || size > manifest.MaxBytes || t.bytes.Add(size) > manifest.MaxBytes {
		return pastLimit("with %s it unpacks to more than %d GiB", name, manifest.MaxBytes>>30)
	}
	return nil
}

func (t *tally) addFolder() error {
	if t.folders.Add(1) > manifest.MaxFiles {
		return pastLimit("it holds more than %d folders", manifest.MaxFiles)
	}
	return nil
}

func checkPaperSize(name string, size int64) error {
	if limit := paperLimit(name); size < 0 || size > limit {
		return pastLimit("its %s is larger than %d MiB", name, limit>>20)
	}
	return nil
}

func pastLimit(format string, args ...any) *fault.Error {
	return fault.New(fault.Unverified, "the release is past a limit: "+format, args...).
		Hint("check that this is the release that you meant; if so, its publisher must make it smaller")
}
