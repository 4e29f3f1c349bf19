// Package sandbox runs a command, and all that it starts, where it can build
// and test a project and cannot reach a credential.
//
// A Policy says what the command may touch, in terms that every system shares.
// Pure functions turn it into what one system enforces. Start never runs a
// command under less than that: whatever goes wrong is a refusal, exit 126,
// with the cause and the fix.
package sandbox

import (
	"context"
	"os"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
)

// Sandbox is this computer's means of isolation.
type Sandbox struct {
	Layout folders.Layout
	// Bwrap is the recorded path of bubblewrap, on Linux.
	Bwrap string

	// withoutLandlock lets a test see what an older kernel gives.
	withoutLandlock bool
}

// Command is what to run.
type Command struct {
	// Args starts with the program, which is looked up on Env's PATH as the command sees it.
	Args []string
	// Env has already passed the fence.
	Env []string
	Dir string
	// Nil is the null device. The caller may close its files once Start returns.
	Stdin, Stdout, Stderr *os.File
	// Admit, if set, has the last word before the command runs. Killing the
	// process that it is given ends the command and all that it started.
	// If that sandbox then cannot be set up, Admit may be asked about another.
	Admit func(proctree.Identity) error
}

// Start runs c under p. The context bounds only the start. A program that does
// not exist is exit 127.
func (s Sandbox) Start(ctx context.Context, p Policy, c Command) (*Process, error) {
	if err := p.prepare(); err != nil {
		return nil, err
	}
	c.Env = withCaches(c.Env, p.ToolFolder)
	return s.start(ctx, p, c)
}
