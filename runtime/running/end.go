package running

import (
	"cmp"
	"context"
	"errors"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/runtime/gitguard"
)

// SurvivorsAdvice is what to do about Ended.Survivors.
const SurvivorsAdvice = "stop those processes by hand, or restart the computer"

// Ended is what End stopped, what it could not, and what it found afterwards.
type Ended struct {
	Stopped   []proctree.Process `json:"stopped"`
	Survivors []proctree.Process `json:"survivors"`
	SetAside  []gitguard.Finding `json:"setAside,omitempty"`
}

// End kills the picked commands with all that they started, and waits until
// that is gone. An error does not keep it from ending the rest.
func End(ctx context.Context, l folders.Layout, pick func(Command) bool) (Ended, error) {
	ended := Ended{Stopped: []proctree.Process{}, Survivors: []proctree.Process{}}
	commands, unread := picked(l, pick)
	var err error
	for _, c := range commands {
		stopped, survivors, endErr := proctree.End(ctx, c.Root, c.Worker)
		ended.Stopped, ended.Survivors = append(ended.Stopped, stopped...), append(ended.Survivors, survivors...)
		err = errors.Join(err, endErr)
	}
	left, stillUnread := read(l)
	found, tidyErr := tidy(left, pick)
	ended.SetAside = found
	return ended, errors.Join(cmp.Or(unread, stillUnread), err, tidyErr)
}

// Processes is what End would stop now.
func Processes(l folders.Layout, pick func(Command) bool) (all []proctree.Process, err error) {
	commands, err := picked(l, pick)
	for _, c := range commands {
		below, belowErr := proctree.Below(c.Root, c.Worker)
		all, err = append(all, below...), errors.Join(err, belowErr)
	}
	return all, err
}

// Unisolated picks what an Agent ran, or is running, without isolation.
func Unisolated(agent string) func(Command) bool {
	return func(c Command) bool { return c.Agent == agent && !c.Isolated }
}

// picked includes entries whose Root is gone: a keeper that was killed leaves its jobs running.
func picked(l folders.Layout, pick func(Command) bool) (commands []Command, err error) {
	all, err := read(l)
	for _, c := range all {
		if pick(c) {
			commands = append(commands, c)
		}
	}
	return commands, err
}
