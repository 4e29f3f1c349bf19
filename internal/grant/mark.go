package grant

import (
	"fmt"
	"slices"

	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// labelDisk is a file system with integrity labels. A change to a folder is
// handed down to all that it holds, which a kill can cut short at any file.
type labelDisk interface {
	account() (string, error)
	look(path string) (object, error)
	// locate is fs.ErrNotExist only for what is known to be deleted.
	locate(oldPath, id string) (path string, err error)
	// mayLabel says whether this account has WRITE_OWNER.
	mayLabel(object) bool
	setLabel(o object, sddl string) error
	setDACL(o object, sddl string) error
}

// object is a file or folder as it was seen.
type object struct {
	winsec.Descriptor
	path, id string
	folder   bool
	bare     bool // its file system keeps no descriptors
	excused  bool // from showing its label, in the build that is not winsec.Enforced
}

// mark is one label that a grant needs, with all that it takes to undo it.
// Grants that need the same label each hold a copy.
type mark struct {
	Path    string `json:"path"`
	ID      string `json:"id"`
	Guard   bool   `json:"guard,omitempty"`   // closed to commands, not opened to them
	Earlier string `json:"earlier"`           // the label's SDDL
	Right   bool   `json:"right,omitempty"`   // winsec.LabelRight was added
	Pending bool   `json:"pending,omitempty"` // a change has begun, and may not have reached every file
}

func (m mark) label(o object) string {
	if m.Guard {
		return winsec.GuardLabel(o.folder)
	}
	return winsec.WritableLabel
}

func (m mark) shows(o object) bool {
	switch {
	case o.excused:
		return true
	case m.Guard:
		return o.IsGuarded(o.folder)
	}
	return o.IsWritable()
}

// need is a place that must be labelled.
type need struct {
	path  string
	guard bool
}

func (git Git) needs() (needs []need) {
	for _, path := range git.Writable {
		needs = append(needs, need{path, false})
	}
	for _, path := range git.Guarded {
		needs = append(needs, need{path, true})
	}
	return needs
}

func (g *Grant) markOf(id string) *mark {
	if i := slices.IndexFunc(g.marks, func(m mark) bool { return m.ID == id }); i >= 0 {
		return &g.marks[i]
	}
	return nil
}

// settled says that the folder was opened to the end, and that no revoke has begun.
func (g *Grant) settled() bool { return len(g.marks) > 0 && !g.marks[0].Pending }

// has says whether o is labelled as n asks, by this grant and to the last file.
func (g *Grant) has(n need, o object) bool {
	m := g.markOf(o.id)
	return m != nil && m.Guard == n.guard && !m.Pending && m.shows(o)
}

func covers(d labelDisk, g Grant, git Git) bool {
	return !slices.ContainsFunc(git.needs(), func(n need) bool {
		o, err := d.look(n.path)
		return err != nil || !g.has(n, o)
	})
}

func checkLabel(d labelDisk, g Grant) error {
	if d == nil {
		return nil
	}
	if !g.settled() {
		return fmt.Errorf("opening or revoking the project %s was cut short", g.Path)
	}
	o, err := d.look(g.Path)
	if err == nil && !g.has(need{path: g.Path}, o) {
		return fmt.Errorf("the project %s has lost its low integrity label", g.Path)
	}
	return err
}

// LeftAdvice says how to close a place in Grant.Left by hand.
func LeftAdvice(path string) string {
	return fmt.Sprintf("%s could not be found, so commands may still be able to write it; where it is now, run `icacls %s /setintegritylevel '(OI)(CI)M'`",
		path, printable.PowerShellWord(path))
}
