package proctree

import (
	"os"
	"slices"

	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

func members(root Identity, spare []Identity) (census, error) {
	boot, err := thisBoot()
	if err != nil {
		return census{}, err
	}
	pids := keeper.Numbered("/proc")
	all := make(map[int]stat, len(pids))
	for _, pid := range pids {
		if s, err := statOf(pid); err == nil {
			all[pid] = s
		}
	}
	// Asked after the look, so that the root's pid was the root's throughout.
	rooted, mark := root.Alive(), brandOf(root)
	c := census{kept: rooted && all[root.PID].name == keeper.Name}
	descends := func(pid, from int) bool {
		// The bound is against a loop, which pids reused during the look could make.
		for steps := len(all); pid > 0 && pid != from && steps > 0; steps-- {
			pid = all[pid].parent
		}
		return pid == from
	}
	for _, pid := range slices.Backward(pids) {
		s, running := all[pid]
		id := Identity{PID: pid, Start: boot + s.tick}
		belongs := running && id != root && (rooted && descends(pid, root.PID) || mark.isOn(pid))
		switch {
		case !belongs:
		case slices.Contains(spare, id) || descends(pid, os.Getpid()) && !descends(root.PID, os.Getpid()):
			c.spared = true
		default:
			m := member{Process: Process{Identity: id, Name: s.name}, group: s.group, keeper: s.name == keeper.Name}
			for above := s.parent; above > 0 && m.depth < len(all); above = all[above].parent {
				m.depth++
			}
			c.members = append(c.members, m)
		}
	}
	return c, nil
}
