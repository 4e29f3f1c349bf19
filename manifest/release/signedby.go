package release

import (
	"io"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// SignedBy says whether one of signers signed the manifest in dir. It reads no
// other file, so it is no verification of the release.
func SignedBy(dir string, signers trust.Set) bool {
	read := func(name string, limit int64) []byte {
		path := filepath.Join(dir, name)
		if !ondisk.IsFile(path) {
			return nil
		}
		f, err := os.Open(path)
		if err != nil {
			return nil
		}
		defer f.Close()
		data, _ := io.ReadAll(io.LimitReader(f, limit)) // what is cut short does not verify
		return data
	}
	_, err := signers.Verify(read(manifest.FileName, manifest.MaxManifestBytes), read(manifest.BundleName, trust.MaxBundleBytes))
	return err == nil
}
