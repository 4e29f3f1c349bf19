package grant

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
)

// store is a ledger.Ledger, or one in memory that a test can make fail.
type store interface {
	Entries() ([]ledger.Entry, error)
	Edit(context.Context, func([]ledger.Entry, func([]ledger.Entry) error) error) error
}

// book is the grants of one ledger.
type book struct {
	store    store
	identify func(dir string) (string, error)
	disk     labelDisk // nil where there are no labels
}

func bookOf(l folders.Layout) book {
	return book{ledger.Ledger{Path: l.Ledger()}, identify, systemDisk()}
}

func (b book) list() ([]Grant, error) {
	entries, err := b.store.Entries()
	if err != nil {
		return nil, err
	}
	return grantsOf(entries)
}

func grantsOf(entries []ledger.Entry) (grants []Grant, err error) {
	for _, e := range entries {
		if e.Kind != Kind {
			continue
		}
		g := Grant{Agent: e.Agent, Path: e.Path, identity: e.Value}
		if e.Earlier != "" {
			if err := json.Unmarshal([]byte(e.Earlier), &g.marks); err != nil {
				return nil, fault.New(fault.Failed, "the ledger's labels for %s cannot be read: %w", e.Path, err).
					Hint("delete that entry from ledger.json in the credential folder, then open the project again")
			}
		}
		grants = append(grants, g)
	}
	return grants, nil
}

// page is the grants while the ledger is locked.
type page struct {
	book
	grants  []*Grant
	entries []ledger.Entry // of every kind, as last saved
	write   func([]ledger.Entry) error
}

func (b book) edit(ctx context.Context, change func(*page) error) error {
	return b.store.Edit(ctx, func(entries []ledger.Entry, save func([]ledger.Entry) error) error {
		grants, err := grantsOf(entries)
		if err != nil {
			return err
		}
		p := &page{book: b, entries: entries, write: save}
		for i := range grants {
			p.grants = append(p.grants, &grants[i])
		}
		return change(p)
	})
}

// save writes the grants down, if they have changed. Every entry keeps its place.
func (p *page) save() error {
	next := slices.DeleteFunc(slices.Clone(p.entries), func(e ledger.Entry) bool { return e.Kind == Kind && p.find(e.Agent, e.Path) == nil })
	for _, g := range p.grants {
		e := ledger.Entry{Kind: Kind, Path: g.Path, Agent: g.Agent, Value: g.identity}
		if len(g.marks) > 0 {
			text, err := json.Marshal(g.marks)
			if err != nil {
				return err
			}
			e.Earlier = string(text)
		}
		if i := slices.IndexFunc(next, e.Is); i >= 0 {
			next[i] = e
		} else {
			next = append(next, e)
		}
	}
	if slices.Equal(next, p.entries) {
		return nil
	}
	if err := p.write(next); err != nil {
		return err
	}
	p.entries = next
	return nil
}

func (p *page) find(agent, dir string) *Grant {
	for _, g := range p.grants {
		if g.Agent == agent && g.Path == dir {
			return g
		}
	}
	return nil
}

func (b book) give(ctx context.Context, agent, dir string, allowed func() (Git, error)) (added bool, err error) {
	err = b.edit(ctx, func(p *page) error {
		git, err := allowed()
		if err != nil {
			return err
		}
		id, err := b.identify(dir)
		if err != nil {
			return err
		}
		g := p.find(agent, dir)
		if g != nil && g.identity != id {
			if err := p.strike(g); err != nil {
				return err
			}
			g = nil
		}
		if added = g == nil; added {
			g = &Grant{Agent: agent, Path: dir, identity: id}
			p.grants = append(p.grants, g)
		}
		if err = p.label(g, git, true); err == nil {
			err = p.save()
		}
		if err != nil && added {
			return errors.Join(err, p.strike(g))
		}
		return err
	})
	return added && err == nil, err
}

func (b book) take(ctx context.Context, pick func(Grant) bool) (taken []Grant, err error) {
	err = b.edit(ctx, func(p *page) error {
		var failures []error
		for _, g := range slices.Backward(slices.Clone(p.grants)) {
			if !pick(*g) {
				continue
			}
			if err := p.strike(g); err != nil {
				failures = append(failures, err)
			} else {
				taken = append(taken, *g)
			}
		}
		return errors.Join(failures...)
	})
	slices.Reverse(taken)
	return taken, err
}

func (p *page) strike(g *Grant) error {
	if err := p.unlabel(g); err != nil {
		return err
	}
	p.grants = slices.DeleteFunc(p.grants, func(other *Grant) bool { return other == g })
	return p.save()
}

func (b book) guard(ctx context.Context, agent, dir string, git Git) error {
	if b.disk == nil {
		return nil
	}
	grants, err := b.list()
	if err != nil || slices.ContainsFunc(grants, func(g Grant) bool { return g.Agent == agent && g.Path == dir && covers(b.disk, g, git) }) {
		return err
	}
	return b.edit(ctx, func(p *page) error {
		g := p.find(agent, dir)
		if g == nil || !g.settled() {
			return fault.New(fault.Refused, "the project %s was revoked meanwhile", dir).Hint("open it again")
		}
		return p.label(g, git, false)
	})
}
