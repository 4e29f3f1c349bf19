package command

import (
	"errors"
	"io/fs"
	"os/exec"
	"syscall"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// unisolated is a command of an Agent whose switch is off. Its jobs may outlive
// it, as in a terminal, but stay below a keeper so that they can be found again.
type unisolated struct{ *proctree.Tree }

func startUnisolated(c sandbox.Command, toolFolder string) (process, error) {
	if err := protect.MakeDir(toolFolder); err != nil {
		return nil, refusal(err)
	}
	tree, err := proctree.Start(proctree.Spec{
		Path: c.Args[0], Args: c.Args[1:], Env: append(c.Env, "PWD="+c.Dir), Dir: c.Dir,
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
		Linger: true, Admit: c.Admit,
	})
	switch {
	case err == nil:
		return unisolated{tree}, nil
	case fault.CodeOf(err) == fault.Refused:
		return nil, err
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return nil, fault.New(fault.NotFound, "%s: command not found", c.Args[0]).Hint("check the name and the PATH")
	}
	return nil, fault.New(fault.Refused, "%s cannot be run: %w", c.Args[0], err).Hint("check that it is executable")
}

func (u unisolated) Terminate() { _ = u.Signal(syscall.SIGTERM) }

func (u unisolated) Ended() int { return u.Wait() }

func (u unisolated) Wait() int { return u.Tree.Wait().Code }
