package toolmanifest

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/jsondoc"
)

// entry reads either kind of slash, so that a file means the same on every system.
func (d definition) entry() string {
	v := d.doc.Field(d.body, d.label("entry"))
	if v == nil || v.Kind != jsondoc.String || strings.TrimSpace(v.Text) == "" {
		d.complain("entry", `must name a program under the Worker root, such as "total.mjs"`)
		return ""
	}
	entry := path.Clean(strings.ReplaceAll(strings.TrimSpace(v.Text), `\`, "/"))
	if entry == "." || !filepath.IsLocal(entry) || strings.ContainsAny(entry, ":\x00") {
		d.complain("entry", "must be a relative path that stays under the Worker root")
	}
	return entry
}

// Resolve is the real path of the Tool's program, a regular file that lies under
// workerRoot even after links are followed.
func (t Tool) Resolve(workerRoot string) (string, error) {
	named := filepath.Join(workerRoot, filepath.FromSlash(t.Entry))
	resolved, err := folders.EvalLinks(named)
	if err != nil {
		return "", fault.New(fault.Usage, "the entry of Tool %s cannot be found: %w", t.ID, err).Hint("put the program at %s", named)
	}
	if !folders.Within(resolved, folders.Real(workerRoot)) {
		return "", fault.New(fault.Usage, "the entry of Tool %s leads out of the Worker root, to %s", t.ID, resolved).
			Hint("copy the program into %s, which commands cannot write", workerRoot)
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return "", fault.New(fault.Usage, "the entry of Tool %s, %s, is not a regular file", t.ID, named).Hint("name the program itself in entry")
	}
	return resolved, nil
}
