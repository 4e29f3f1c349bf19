package worker

import (
	"context"
	"errors"
	"io"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/command"
)

// maxArgument is just below what Linux takes as one argument of a program.
const maxArgument = 120 << 10

// execute runs a call's command, with no input. A command that did not run
// has no result; one that ran has one, even beside an error.
func (w *worker) execute(ctx context.Context, c *call, r command.Request, stdout, stderr io.Writer) (*command.Result, error) {
	if c.request.Params.GetProgressToken() != nil {
		news, stop := report(ctx, c.request)
		defer stop()
		stdout, stderr = io.MultiWriter(stdout, news), io.MultiWriter(stderr, news)
	}
	done, err := w.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	out, err := newCapture(stdout)
	if err != nil {
		return nil, noPipe(err)
	}
	defer out.finish()
	diagnostics, err := newCapture(stderr)
	if err != nil {
		return nil, noPipe(err)
	}
	defer diagnostics.finish()

	r.Agent, r.Project, r.Env, r.Stdout, r.Stderr = w.agent, c.project, w.env, out.file, diagnostics.file
	r.Lasting = true
	result, err := command.Run(ctx, w.layout, r)
	c.setAside = result.SetAside
	switch fault.CodeOf(err) {
	case fault.Refused, fault.NotFound, fault.Absent:
		return nil, err
	}
	c.ranCommand, c.isolated = true, result.Isolated
	if err == nil && result.Cut != nil {
		err = w.cutShort(result.Cut, r)
	}
	return &result, err
}

func (w *worker) cutShort(cause error, r command.Request) error {
	ended := fault.New(fault.Failed, "the command was ended: %w", cause)
	switch {
	case errors.Is(cause, command.ErrTimeout):
		return fault.New(fault.Failed, "the command was ended: %w of %s", cause, r.Timeout)
	case errors.Is(cause, command.ErrAccessEnded):
		return ended.Hint("see %s and %s", w.commandLine("project list"), w.commandLine("isolation status"))
	case errors.Is(cause, errStopping):
		return ended.Hint(callLater)
	}
	return ended
}

func noPipe(err error) error {
	return fault.New(fault.Failed, "cannot make a pipe for the command's output: %w", err).Hint("raise the limit on open files")
}
