package proctree

import (
	"context"
	"os"
	"slices"
	"strconv"

	"github.com/rulith-dev/rulith/internal/proctree/lineage"
)

func ownProgram() (string, error) { return os.Executable() }

// markTree has no mark to set: the keeper writes down its tree instead.
func markTree(Identity) {}

func endOrphans(keeper Identity) {
	tree, _, _ := lineage.Load(keeper.id())
	if table, err := lineage.Table(); err == nil {
		tree.Doubt(table)
	}
	tree.Kill()
	lineage.Forget(tree.Root)
}

func startOf(pid int) (string, error) {
	row, err := lineage.Find(pid)
	return identityOf(row).Start, err
}

func identityOf(row lineage.Row) Identity {
	return Identity{PID: row.PID, Start: strconv.FormatInt(row.Start, 10)}
}

func (i Identity) id() lineage.ID {
	start, _ := strconv.ParseInt(i.Start, 10, 64)
	return lineage.ID{PID: i.PID, Start: start}
}

// awaitExit leaves Wait to poll: kqueue announces an exit before the process has let go of its files.
func (Identity) awaitExit(context.Context) bool { return false }

func members(root Identity, spare []Identity) (census, error) {
	tree, saved, err := lineage.Load(root.id())
	if err != nil {
		return census{}, err
	}
	table, err := lineage.Table()
	if err != nil {
		return census{}, err
	}
	c := census{kept: saved && root.Alive()}
	if !c.kept {
		tree.Doubt(table)
	}
	// The caller and its descendants stay, unless the tree is the caller's own.
	self, err := lineage.Find(os.Getpid())
	if err != nil {
		return census{}, err
	}
	own := lineage.Tree{Root: self.ID}
	own.Follow(table)
	stay := append([]lineage.ID{self.ID}, own.Members...)
	if slices.Contains(stay, tree.Root) {
		stay = nil
	}
	for age, row := range slices.Backward(tree.Follow(table)) {
		id := identityOf(row)
		if slices.Contains(spare, id) || slices.Contains(stay, row.ID) {
			c.spared = true
			continue
		}
		_, isKeeper, _ := lineage.Load(row.ID)
		// A parent is older than its child, so age orders them as depth would.
		c.members = append(c.members, member{Process: Process{Identity: id, Name: row.Name}, group: row.Group, depth: age, keeper: isKeeper})
	}
	return c, nil
}
