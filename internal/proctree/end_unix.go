//go:build unix

package proctree

import (
	"slices"
	"syscall"
)

// freeze keeps each member from acting on another's death, as a script would by
// running its next line. Parents go first, since a shell also sees a child stop.
func (c census) freeze() {
	for _, m := range slices.SortedFunc(slices.Values(c.members), func(a, b member) int { return a.depth - b.depth }) {
		_ = m.signal(syscall.SIGSTOP) // kill reports a refusal
	}
}

func (c census) kill(m member) error {
	// A signal to a group also catches a fork in progress. Below a keeper every
	// group lies in a session that began within the tree, so it holds no stranger.
	if c.kept && !c.spared && m.group > 1 && m.Alive() {
		_ = syscall.Kill(-m.group, syscall.SIGKILL)
	}
	return m.Kill()
}
