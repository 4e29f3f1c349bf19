package proctree

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/internal/printable"
)

// patience is how long killed processes may take to go.
const patience = 10 * time.Second

// Process is a member of a tree. It has no arguments, since one may be a secret.
type Process struct {
	Identity
	Name   string `json:"name"`
	Reason string `json:"reason,omitempty"` // why it could not be stopped
}

func (p Process) String() string {
	text := fmt.Sprintf("%s (pid %d)", printable.Word(p.Name), p.PID)
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	return text
}

// census is one look at a tree.
type census struct {
	members []member // the newest first
	kept    bool     // its root is a keeper, which goes by itself after the last member
	spared  bool     // it has other members, which are to stay
}

type member struct {
	Process
	group  int
	depth  int // how many ancestors it has
	keeper bool
}

// Below lists what runs below root, which any process may have started. It
// finds the tree of a keeper that was killed, too. It leaves out keepers, each
// process in spare, and the caller with its own descendants.
func Below(root Identity, spare ...Identity) ([]Process, error) {
	c, err := members(root, spare)
	var found []Process
	for _, m := range slices.Backward(c.members) {
		if !m.keeper {
			found = append(found, m.Process)
		}
	}
	return found, err
}

// End kills what Below lists, and waits until it is gone. Root goes too, unless
// something stays below it. Only a keeper that leaves proves that nothing was missed:
// beside a spared process, one that keeps forking may last until that one ends.
func End(ctx context.Context, root Identity, spare ...Identity) (stopped, survivors []Process, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var seen []Process
	refused := map[Identity]bool{}
	for done := false; !done && ctx.Err() == nil; {
		intercept(root, spare)
		var c census
		if c, err = members(root, spare); err != nil {
			break
		}
		c.freeze()
		var killed []Identity
		for _, m := range c.members {
			if refused[m.Identity] {
				c.spared = true
				continue
			}
			if err := c.kill(m); err != nil {
				m.Reason, refused[m.Identity], c.spared = "this account may not end it: "+err.Error(), true, true
			} else {
				killed = append(killed, m.Identity)
			}
			if !m.keeper {
				seen = append(seen, m.Process)
			}
		}
		for _, id := range killed {
			_ = id.Wait(ctx)
		}
		done = len(killed) == 0 && (c.spared || endRoot(ctx, root, c.kept))
	}

	slices.SortFunc(seen, func(a, b Process) int { return a.PID - b.PID })
	for _, p := range seen {
		if !p.Alive() {
			p.Reason = ""
			stopped = append(stopped, p)
			continue
		}
		if p.Reason == "" {
			p.Reason = "it was killed and has not ended"
		}
		survivors = append(survivors, p)
	}
	if err == nil && len(survivors) == 0 && ctx.Err() != nil && root.Alive() {
		err = fmt.Errorf("the processes below pid %d did not all end: %w", root.PID, ctx.Err())
	}
	return stopped, survivors, err
}

// endRoot reports whether root is gone. A keeper is never killed: that it
// leaves is the proof that no look at the tree has missed a process.
func endRoot(ctx context.Context, root Identity, kept bool) bool {
	if !kept {
		_ = root.Kill()
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	return root.Wait(ctx) == nil
}
