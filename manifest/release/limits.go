package release

import (
	"crypto/sha256"
	"sync/atomic"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
)

// maxArchiveBytes leaves room for the headers of the largest release, uncompressed.
const maxArchiveBytes = 6 << 30

// leastListing is what a manifest must spend on a file beside its path.
const leastListing = int64(len(`"":{"sha256":""}`)) + 2*sha256.Size

// tally counts a release against the limits by the sizes that it declares, so
// that one past them is refused before those bytes are read.
type tally struct{ files, folders, bytes, names atomic.Int64 }

func (t *tally) addFile(name string, size int64) error {
	if t.files.Add(1) > manifest.MaxFiles {
		return pastLimit("it holds more than %d files", manifest.MaxFiles)
	}
	if size < 0 || size > manifest.MaxBytes || t.bytes.Add(size) > manifest.MaxBytes {
		return pastLimit("with %.200s it unpacks to more than %d GiB", name, manifest.MaxBytes>>30)
	}
	if t.names.Add(int64(len(name))+leastListing) > manifest.MaxManifestBytes {
		return pastLimit("its paths would make a manifest larger than %d MiB", manifest.MaxManifestBytes>>20)
	}
	return nil
}

func (t *tally) addFolder() error {
	if t.folders.Add(1) > manifest.MaxFiles {
		return tooManyFolders()
	}
	return nil
}

func tooManyFolders() error { return pastLimit("it holds more than %d folders", manifest.MaxFiles) }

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
