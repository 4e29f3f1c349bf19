package lineage

import (
	"slices"
	"testing"
)

// Each process starts at the time of its pid, unless it is a reuse of one.
func row(pid, parent, session int) Row {
	return Row{ID: ID{pid, int64(pid)}, Parent: parent, Session: session}
}

func reused(pid, parent, session int) Row {
	r := row(pid, parent, session)
	r.Start += 1000
	return r
}

func TestWhoBelongs(t *testing.T) {
	keeper, child := row(10, 5, 10), row(11, 10, 11)
	strangers := []Row{row(1, 0, 1), row(5, 1, 5), row(6, 5, 5), row(90, 1, 89)}
	for name, c := range map[string]struct {
		before, now []Row
		stale       bool
		want        []int
	}{
		"a chain of parents":               {now: []Row{row(13, 12, 13), row(12, 11, 11), child, keeper}, want: []int{11, 12, 13}},
		"an unseen orphan in the session":  {now: []Row{keeper, child, row(13, 1, 11)}, want: []int{11, 13}},
		"a session that lost its leader":   {before: []Row{keeper, child}, now: []Row{keeper, row(13, 1, 11)}, want: []int{13}},
		"a job seen before it detached":    {before: []Row{keeper, child, row(12, 11, 11)}, now: []Row{keeper, row(12, 1, 12)}, want: []int{12}},
		"a daemon whose parent was seen":   {before: []Row{keeper, child, row(12, 11, 11)}, now: []Row{keeper, row(13, 1, 12)}, want: []int{13}},
		"a daemon never seen is lost":      {before: []Row{keeper, child}, now: []Row{keeper, child, row(13, 1, 12)}, want: []int{11}},
		"a member's pid reused":            {before: []Row{keeper, child}, now: []Row{keeper, reused(11, 1, 11), row(14, 11, 11)}},
		"the root's pid reused":            {now: []Row{reused(10, 1, 10), child}},
		"a root in its terminal's session": {now: []Row{row(10, 5, 5), row(11, 10, 5)}, want: []int{11}},
		"a dead keeper's tree":             {before: []Row{keeper, child, row(12, 11, 11)}, stale: true, now: []Row{row(12, 1, 11), row(13, 1, 11)}, want: []int{12, 13}},
		"an old session's number reused":   {before: []Row{keeper, child}, stale: true, now: []Row{reused(13, 1, 11)}},
		"a loop of parents":                {before: []Row{keeper, child}, now: []Row{row(11, 12, 11), row(12, 11, 11)}, want: []int{11, 12}},
	} {
		tree := Tree{Root: keeper.ID}
		tree.Follow(slices.Concat(strangers, c.before))
		now := slices.Concat(strangers, c.now)
		if c.stale {
			tree.Doubt(now)
		}
		for look := range 2 {
			var got []int
			for _, member := range tree.Follow(now) {
				got = append(got, member.PID)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s, look %d: got %v, want %v", name, look, got, c.want)
			}
		}
	}
}

func TestASessionIsRememberedOnlyWhileInUse(t *testing.T) {
	tree := Tree{Root: ID{10, 10}, Sessions: []int{11}}
	for i, c := range []struct {
		table []Row
		want  int
	}{{[]Row{row(12, 1, 11)}, 1}, {[]Row{row(13, 1, 11)}, 1}, {nil, 0}, {[]Row{row(14, 1, 11)}, 0}} {
		if got := tree.Follow(c.table); len(got) != c.want {
			t.Errorf("look %d: got %v, want %d", i, got, c.want)
		}
	}
}
