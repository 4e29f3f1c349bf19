// Package workspace reads, writes and lists the files of one open project.
// It runs outside the sandbox, beside commands that may be rearranging the
// project, so it holds each folder open on the way and judges the file that it
// really reaches. No link leads out, what the sandbox protects is protected,
// and nothing under a .git name is written. A refusal has the code fault.Refused.
package workspace

import (
	"errors"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// The limits of one call.
const (
	MaxRead    = 256 << 10
	MaxWrite   = 8 << 20
	MaxEntries = 2000
)

// Project is an open project. Root is a real path.
type Project struct {
	Root   string
	Policy sandbox.Policy
}

// refusal is why a path is off limits, as the end of a sentence about it.
type refusal string

func (r refusal) Error() string { return string(r) }

func explain(err *error, verb, path string) {
	if *err == nil {
		return
	}
	if why, ok := errors.AsType[refusal](*err); ok {
		*err = fault.New(fault.Refused, "refused: %.200q %w", path, why)
		return
	}
	*err = fault.New(fault.Failed, "cannot %s %.200q: %w", verb, path, fault.Bare(*err))
}
