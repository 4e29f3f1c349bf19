package pack

import (
	"fmt"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
)

// findings gathers the reasons not to pack, so that one run names them all.
type findings struct{ causes, hints []string }

func (f *findings) add(kind, what, hint string) {
	f.causes = append(f.causes, fmt.Sprintf("%-10s %s", kind, what))
	if !slices.Contains(f.hints, hint) {
		f.hints = append(f.hints, hint)
	}
}

func (f *findings) unreadable(path string, err error) {
	f.add("unreadable", path+": "+fault.Bare(err).Error(), "make every file readable, and let nothing write to the folder while it is packed")
}

func (f *findings) err(dir string) error {
	if len(f.causes) == 0 {
		return nil
	}
	refusal := fault.New(fault.Unverified, "cannot pack %s", dir).Detail(f.causes...)
	refusal.Hints = f.hints
	return refusal
}
