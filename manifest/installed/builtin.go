package installed

import (
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/textfile"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/builtin"
)

// HasBuiltInRoles says whether the current release runs Rulith's own roles,
// sealed here or signed by a publisher. It verifies nothing, so it may choose
// what to say or to expect, and never what to run.
func (r *Record) HasBuiltInRoles(l folders.Layout) bool {
	if r.Current.BuiltIn {
		return true
	}
	// That spares most other releases the reading of a long manifest.
	if !ondisk.Exists(filepath.Join(r.Dir(l), "bin", filepath.Base(l.Binary()))) {
		return false
	}
	text, err := textfile.Read(filepath.Join(r.Dir(l), manifest.FileName), manifest.MaxManifestBytes)
	if err != nil {
		return false
	}
	m, err := manifest.Parse(text)
	return err == nil && builtin.Serves(m)
}
