package grant

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// unlabel restores what only this grant needs. It accepts changes that were
// never made, and repeats those that look done: only the top of a tree shows.
func (p *page) unlabel(g *Grant) error {
	if len(g.marks) == 0 {
		return nil
	}
	// From here on no command is given the folder. If a full disk refuses the
	// note, the labels are better restored all the same.
	g.marks[0].Pending = true
	_ = p.save()

	var todo []object
	for _, m := range g.marks {
		if p.neededByAnother(g, m.ID) {
			continue
		}
		switch o, err := p.seek(m); {
		case err == nil:
			todo = append(todo, o)
		case errors.Is(err, errLost):
			if !m.Guard {
				g.Left = append(g.Left, m.Path)
			}
		case !errors.Is(err, fs.ErrNotExist):
			return cannotRestore(m.Path, err)
		}
	}
	// From the top, so that hooks are never writable. The right may have come
	// from a project further up, and have gone with it.
	for _, o := range todo {
		err := p.gainRight(g, o)
		if err == nil {
			err = p.disk.setLabel(o, g.markOf(o.id).Earlier)
		}
		if err != nil && !p.neverChanged(*g.markOf(o.id), o, err) {
			return cannotRestore(o.path, err)
		}
	}
	for _, o := range slices.Backward(todo) {
		if m := g.markOf(o.id); m.Right {
			if err := p.editDACL(o, winsec.Descriptor.DACLWithout); err != nil && !p.neverChanged(*m, o, err) {
				return cannotRestore(o.path, err)
			}
		}
	}
	return nil
}

// neededByAnother counts only a grant that commands can use.
func (p *page) neededByAnother(g *Grant, id string) bool {
	return slices.ContainsFunc(p.grants, func(other *Grant) bool {
		if other == g || other.markOf(id) == nil || !other.settled() {
			return false
		}
		now, err := p.identify(other.Path)
		return now == other.identity || err != nil && !errors.Is(err, fs.ErrNotExist)
	})
}

// neverChanged says that what refuses the undo has refused the change too.
func (p *page) neverChanged(m mark, o object, refusal error) bool {
	right, err := p.right(o)
	return err == nil && errors.Is(refusal, fs.ErrPermission) && o.OwnLabel() == m.Earlier && (!m.Right || !slices.Contains(o.Entries, right))
}

func cannotRestore(path string, err error) error {
	return fault.New(fault.Failed, "the label of %s cannot be restored: %w", path, err).
		Hint("make this account its owner, then try again; until then no command is given the project")
}
