//go:build !linux

package sandbox

import (
	"os"
	"syscall"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/runtime/sandbox/prober"
)

// Process is a running command, with all that it has started.
type Process struct {
	tree    *proctree.Tree
	release func() // of what the sandbox held for it
}

// Terminate asks the command to end.
func (p *Process) Terminate() { _ = p.tree.Signal(syscall.SIGTERM) }

// Kill ends everything in the sandbox, and returns without waiting for that.
func (p *Process) Kill() { p.tree.Kill() }

// Ended is Wait: only on Linux does a sandbox outlast its command.
func (p *Process) Ended() int { return p.Wait() }

// Wait returns the command's exit code once no process of it is left. It or Ended must be called.
func (p *Process) Wait() int {
	code := p.tree.Wait().Code
	p.release()
	p.release = func() {}
	return code
}

// Find is the bwrap to record, and only Linux has one.
func Find(folders.Layout) string { return "" }

func probe(p Policy) Command {
	self, _ := os.Executable() // without it the probe is not found, and the self-test fails
	return Command{Args: append([]string{self}, prober.Arguments(p.Decoy, p.UserHome, probeDone)...), Env: []string{prober.Variable}}
}
