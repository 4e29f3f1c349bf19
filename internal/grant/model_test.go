package grant

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/winsec"
)

const me = "S-1-5-21-1-2-3-1001"

// The access lists at the top of a drive.
const (
	systemDrive = "(A;OICI;FA;;;" + me + ")"
	dataDrive   = "(A;OICI;FA;;;BA)(A;OICI;0x1301bf;;;AU)"
)

// node holds what is its own apart from what it has inherited, which only a
// change that reaches it brings up to date.
type node struct {
	id                    string
	folder                bool
	label, inheritedLabel string
	dacl, inheritedDACL   string
}

// model is an NTFS drive and a ledger, either of which can fail at any step.
type model struct {
	nodes   map[string]*node
	entries []ledger.Entry
	made    int

	steps, failAt int  // failAt 0 is never
	crash         bool // after the failure, nothing more happens
	forgetful     bool // labels are accepted and not kept
	foreign       bool // the account owns nothing
	unplugged     bool
	calls         []string
	afterStep     func()
}

var errInjected = errors.New("injected failure")

func newModel(drive string, names ...string) *model {
	m := &model{nodes: map[string]*node{"/": {id: "0", folder: true, dacl: drive}}, afterStep: func() {}}
	for _, name := range names {
		m.create(name)
	}
	return m
}

// create makes a folder if name ends in a slash.
func (m *model) create(name string) {
	m.made++
	m.nodes[path.Clean(name)] = &node{id: fmt.Sprint(m.made), folder: strings.HasSuffix(name, "/")}
	m.inherit(path.Clean(name), true, true)
}

func (m *model) move(from, to string) {
	for _, name := range m.tree(from) {
		m.nodes[to+name[len(from):]] = m.nodes[name]
		delete(m.nodes, name)
	}
}

func (m *model) tree(top string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.nodes)), func(name string) bool { return name != top && !strings.HasPrefix(name, top+"/") })
}

func (m *model) inherit(name string, label, dacl bool) {
	n, parent := m.nodes[name], m.nodes[path.Dir(name)]
	handDown := strings.NewReplacer(";OICI;", ";OICIID;").Replace
	if label {
		if n.inheritedLabel = handDown(parent.label); parent.label == "" {
			n.inheritedLabel = parent.inheritedLabel
		}
	}
	if dacl {
		n.inheritedDACL = handDown(parent.dacl) + parent.inheritedDACL
	}
}

func (n *node) sddl() string {
	label := n.label
	if label == "" {
		label = n.inheritedLabel
	}
	return "O:" + me + "D:" + n.dacl + n.inheritedDACL + "S:" + label
}

func (n *node) mayLabel() bool {
	list := n.dacl + n.inheritedDACL
	return strings.Contains(list, "FA;;;"+me) || strings.Contains(list, "WO;;;"+me)
}

func (m *model) low(name string) bool { return strings.HasSuffix(m.nodes[name].sddl(), "LW)") }

// descriptors is by identity, so that a move changes nothing.
func (m *model) descriptors() map[string]string {
	all := map[string]string{}
	for _, n := range m.nodes {
		all[n.id] = n.sddl()
	}
	return all
}

func (m *model) step() error {
	m.afterStep()
	if m.steps++; m.failAt > 0 && (m.steps == m.failAt || m.crash && m.steps > m.failAt) {
		return errInjected
	}
	return nil
}

func (m *model) book() book {
	return book{m, func(dir string) (string, error) { o, err := m.look(dir); return o.id, err }, m}
}

func (m *model) Entries() ([]ledger.Entry, error) { return slices.Clone(m.entries), m.step() }

func (m *model) Edit(_ context.Context, change func([]ledger.Entry, func([]ledger.Entry) error) error) error {
	return change(slices.Clone(m.entries), func(entries []ledger.Entry) error {
		if err := m.step(); err != nil {
			return err
		}
		m.entries = slices.Clone(entries)
		m.calls = append(m.calls, "save")
		for _, e := range entries {
			m.calls = append(m.calls, "    "+e.Earlier)
		}
		return nil
	})
}

func (m *model) account() (string, error) { return me, nil }

func (m *model) look(name string) (object, error) {
	if err := m.step(); err != nil {
		return object{}, err
	}
	n := m.nodes[name]
	if n == nil || m.unplugged {
		return object{}, fs.ErrNotExist
	}
	d, err := winsec.Parse(n.sddl())
	return object{Descriptor: d, path: name, id: n.id, folder: n.folder}, err
}

func (m *model) locate(_, id string) (string, error) {
	if m.unplugged {
		return "", errors.New("its drive is not there")
	}
	for name, n := range m.nodes {
		if n.id == id {
			return name, nil
		}
	}
	return "", fs.ErrNotExist
}

func (m *model) mayLabel(o object) bool { return m.nodes[o.path].mayLabel() }

func (m *model) setLabel(o object, sddl string) error {
	if err := m.step(); err != nil {
		return err
	}
	if !m.mayLabel(o) {
		return fs.ErrPermission
	}
	if m.forgetful {
		return nil
	}
	m.calls = append(m.calls, fmt.Sprintf("label %q %s", o.path, sddl))
	m.nodes[o.path].label = strings.TrimPrefix(sddl, "S:")
	return m.spread(o.path, func(name string) { m.inherit(name, m.nodes[name].mayLabel(), false) })
}

func (m *model) setDACL(o object, sddl string) error {
	if err := m.step(); err != nil {
		return err
	}
	if m.foreign {
		return fs.ErrPermission
	}
	m.calls = append(m.calls, fmt.Sprintf("dacl  %q %s", o.path, sddl))
	d, err := winsec.Parse(sddl)
	n := m.nodes[o.path]
	n.dacl = ""
	for _, e := range d.Entries {
		if !e.Has("ID") {
			n.dacl += e.String()
		}
	}
	return errors.Join(err, m.spread(o.path, func(name string) { m.inherit(name, false, true) }))
}

// spread takes one step for each file, as Windows does.
func (m *model) spread(top string, reach func(name string)) error {
	for i, name := range m.tree(top) {
		if i > 0 {
			if err := m.step(); err != nil {
				return err
			}
		}
		reach(name)
	}
	return nil
}
