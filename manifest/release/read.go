package release

import (
	"crypto/sha256"
	"io"
	"os"

	"github.com/rulith-dev/rulith/internal/fault"
)

// ReadFile returns a listed file's bytes, and checks those very bytes against
// the manifest: the file may have changed since the release was verified.
func (v *Verified) ReadFile(rel string) ([]byte, error) {
	path, err := v.Path(rel)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer f.Close()
	entry, limit := v.manifest.Files[rel], v.summary.Bytes
	if entry.Size != nil {
		limit = *entry.Size
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if read := (found{size: int64(len(data)), sum: sha256.Sum256(data)}); !read.matches(entry) {
		return nil, fault.New(fault.Unverified, "%s changed after the release was verified", path).
			Hint("run `rulith install` to repair it")
	}
	return data, nil
}
