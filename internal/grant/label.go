package grant

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// label gives a grant the labels that it lacks. With again, it also sets those
// that it has, which reaches files that were moved in since.
func (p *page) label(g *Grant, git Git, again bool) error {
	if p.disk == nil {
		return nil
	}
	needs := git.needs()
	if again {
		needs = slices.Insert(needs, 0, need{path: g.Path})
	}
	p.forgetDeleted(g)
	var todo []object
	for _, n := range needs {
		o, err := p.disk.look(n.path)
		if err == nil && o.bare {
			err = errNotKept
		}
		if err != nil {
			return cannotLabel(n.path, err)
		}
		if !g.has(n, o) {
			err = p.plan(g, n, o)
		} else if !again {
			continue
		}
		if err != nil {
			return err
		}
		todo = append(todo, o)
	}
	if err := p.save(); err != nil {
		return err
	}
	// From the top, so that one entry serves all that lies below it.
	for _, o := range todo {
		if err := p.gainRight(g, o); err != nil {
			return cannotLabel(o.path, err)
		}
	}
	// From the bottom, so that hooks are never writable, not even for a moment.
	for _, o := range slices.Backward(todo) {
		if err := p.set(*g.markOf(o.id), o); err != nil {
			return cannotLabel(o.path, err)
		}
	}
	for _, o := range todo {
		g.markOf(o.id).Pending = false
	}
	return p.save()
}

// plan notes a label that is about to be set. The first grant to note it knows its earlier value.
func (p *page) plan(g *Grant, n need, o object) error {
	m := mark{Path: o.path, ID: o.id, Guard: n.guard, Earlier: o.OwnLabel(), Pending: true}
	for _, other := range p.grants {
		first := other.markOf(o.id)
		if first == nil {
			continue
		}
		if first.Guard != n.guard {
			return fault.New(fault.Unprotected, "%s cannot be both a folder that commands write and a part of git's hooks or config", o.path).
				Hint("revoke the project %s of Agent %s first", other.Path, other.Agent)
		}
		m.Earlier, m.Right = first.Earlier, m.Right || first.Right
	}
	if own := g.markOf(o.id); own != nil {
		*own = m
	} else {
		g.marks = append(g.marks, m)
	}
	return nil
}

// forgetDeleted keeps the ledger from growing with each `git config`, which makes the file anew.
func (p *page) forgetDeleted(g *Grant) {
	g.marks = slices.DeleteFunc(g.marks, func(m mark) bool {
		_, err := p.seek(m)
		return m.ID != g.identity && errors.Is(err, fs.ErrNotExist)
	})
}

// seek finds what a mark is about, under whatever name it has now.
func (p *page) seek(m mark) (object, error) {
	if o, err := p.disk.look(m.Path); err == nil && o.id == m.ID {
		return o, nil
	}
	path, err := p.disk.locate(m.Path, m.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return object{}, err
	} else if err != nil {
		return object{}, errLost
	}
	o, err := p.disk.look(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && o.id != m.ID {
		return o, errLost
	}
	return o, err
}

var (
	errLost    = errors.New("it cannot be found")
	errNotKept = errors.New("its file system does not keep integrity labels")
)

// gainRight adds the entry that gives WRITE_OWNER where that is missing. One
// that is written down is set again, since a kill may have cut it short.
func (p *page) gainRight(g *Grant, o object) error {
	if !g.markOf(o.id).Right {
		if p.disk.mayLabel(o) {
			return nil
		}
		right, err := p.right(o)
		if err != nil {
			return err
		}
		if slices.Contains(o.Entries, right) {
			// The user's own entry, and something else denies the right.
			return fs.ErrPermission
		}
		for _, holder := range p.grants {
			if m := holder.markOf(o.id); m != nil {
				m.Right = true
			}
		}
	}
	if err := p.save(); err != nil {
		return err
	}
	return p.editDACL(o, winsec.Descriptor.DACLWith)
}

func (p *page) right(o object) (winsec.Entry, error) {
	account, err := p.disk.account()
	return winsec.LabelRight(account, o.folder), err
}

// editDACL reads the list anew: a change to a folder above may have reached it.
func (p *page) editDACL(o object, edit func(winsec.Descriptor, winsec.Entry) string) error {
	right, err := p.right(o)
	if err != nil {
		return err
	}
	now, err := p.disk.look(o.path)
	if err != nil {
		return err
	}
	return p.disk.setDACL(o, edit(now.Descriptor, right))
}

// set believes only what reads back.
func (p *page) set(m mark, o object) error {
	if err := p.disk.setLabel(o, m.label(o)); err != nil {
		return err
	}
	now, err := p.disk.look(o.path)
	if err == nil && !m.shows(now) {
		return errNotKept
	}
	return err
}

func cannotLabel(path string, err error) error {
	return fault.New(fault.Unprotected, "%s cannot be labelled: %w", path, err).Hint("keep projects on a local NTFS drive, in folders that this account owns")
}
