// Package lineage decides which processes belong to a tree on macOS, where an
// orphan falls to launchd and nothing records where it came from.
//
// A process belongs if it did at the last look, if its parent does, or if it is
// in a session that a member began. That covers process groups, since each lies
// within one session. It errs toward leaving a process alone: one that begins a
// session and loses its parent between two looks is lost.
package lineage

import (
	"cmp"
	"slices"
)

// ID names one process for good.
type ID struct {
	PID   int   `json:"pid"`
	Start int64 `json:"start"` // microseconds since 1970
}

// Row is a running process in the system's table.
type Row struct {
	ID
	Parent, Group, Session int
	Name                   string
}

// Tree is what was known of a root's descendants at the last look.
type Tree struct {
	Root     ID    `json:"root"`
	Members  []ID  `json:"members"`
	Sessions []int `json:"sessions"` // that began within the tree
}

// Follow brings t up to date, and returns its members without the root, the
// oldest first. The last look must be recent; if it may not be, call Doubt first.
func (t *Tree) Follow(table []Row) (members []Row) {
	running, children, sessions := map[int]Row{}, map[int][]Row{}, map[int][]Row{}
	for _, row := range table {
		running[row.PID] = row
		children[row.Parent] = append(children[row.Parent], row)
		sessions[row.Session] = append(sessions[row.Session], row)
	}
	taken := map[ID]bool{t.Root: true}
	take := func(rows ...Row) {
		for _, row := range rows {
			if !taken[row.ID] {
				taken[row.ID], members = true, append(members, row)
			}
		}
	}
	var begun []int
	takeSession := func(leader int) {
		if rows := sessions[leader]; leader > 1 && len(rows) > 0 {
			begun = append(begun, leader)
			take(rows...)
		}
	}

	if root, ok := running[t.Root.PID]; ok && root.ID == t.Root {
		take(children[root.PID]...)
	}
	leaders := slices.Clone(t.Sessions)
	for _, id := range t.Members {
		if running[id.PID].ID == id {
			take(running[id.PID])
		}
		leaders = append(leaders, id.PID)
	}
	// A session has its leader's pid. If a process has that now, it decides below.
	for _, leader := range leaders {
		if _, held := running[leader]; !held {
			takeSession(leader)
		}
	}
	for i := 0; i < len(members); i++ {
		take(children[members[i].PID]...)
		takeSession(members[i].PID)
	}

	slices.SortFunc(members, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.PID-b.PID) })
	t.Members, t.Sessions = nil, slices.Compact(slices.Sorted(slices.Values(begun)))
	for _, row := range members {
		t.Members = append(t.Members, row.ID)
	}
	return members
}

// Doubt drops all that no running member vouches for. While nobody looked, a
// dead member's pid may have gone to a stranger who began a session with it.
func (t *Tree) Doubt(table []Row) {
	var vouched Tree
	for _, row := range table {
		if !slices.Contains(t.Members, row.ID) {
			continue
		}
		vouched.Members = append(vouched.Members, row.ID)
		if slices.Contains(t.Sessions, row.Session) {
			vouched.Sessions = append(vouched.Sessions, row.Session)
		}
	}
	t.Members, t.Sessions = vouched.Members, vouched.Sessions
}
