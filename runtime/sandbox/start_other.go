//go:build !linux

package sandbox

import (
	"context"
	"runtime"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

const isolationFix = "run Rulith on Linux"

// Process is a running command. This system starts none.
type Process struct{}

func (Sandbox) start(context.Context, Policy, Command) (*Process, error) {
	return nil, fault.New(fault.Refused, "this build cannot isolate commands on %s", runtime.GOOS).Hint(isolationFix)
}

// Find is the bwrap to record, and only Linux has one.
func Find(folders.Layout) string { return "" }

// Gaps is what this system leaves open: nothing, as it refuses every command.
func (Sandbox) Gaps() []string { return nil }

// Terminate asks the command to end.
func (*Process) Terminate() {}

// Kill ends the command.
func (*Process) Kill() {}

// Wait returns the command's exit code.
func (*Process) Wait() int { return int(fault.Refused) }
