package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"

	"golang.org/x/term"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/textfile"
)

// maxTyped is a byte less than Linux keeps of a typed line. It drops the rest without a sign, so a full line may be a cut one.
const maxTyped = 4094

// readValue takes text from standard input: one line, unseen, from a terminal,
// and otherwise all of it, up to limit bytes and without the last line break.
func (a *app) readValue(ctx context.Context, prompt string, limit int64) (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.stdin, limit+1)) }
	if fd := int(a.stdin.Fd()); isTerminal(a.stdin) {
		state, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		fmt.Fprint(a.stderr, printable.Line(prompt))
		// Ctrl-C abandons the read, which would leave the terminal without echo.
		defer func() { _ = term.Restore(fd, state); fmt.Fprintln(a.stderr) }()
		read = func() ([]byte, error) { return readTyped(fd) }
	}
	data, err := interruptible(ctx, read)
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fault.New(fault.Usage, "standard input is larger than the limit of %s", textfile.Size(limit)).Hint("give a shorter value")
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", fault.New(fault.Usage, "standard input: %w", err)
	}
	return strings.TrimRight(string(text), "\n"), nil
}

func readTyped(fd int) ([]byte, error) {
	line, err := term.ReadPassword(fd)
	if runtime.GOOS == "linux" && len(line) > maxTyped {
		return nil, fault.New(fault.Usage, "a terminal cuts a line of more than %d bytes", maxTyped).
			Hint("give a long value through a pipe, or a key's password in %s", passwordVariable)
	}
	return line, err
}

// interruptible runs a read that cannot be cancelled, so that Ctrl-C still ends the program.
func interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, fault.New(fault.Failed, "interrupted; nothing was changed")
	case err := <-done:
		return data, err
	}
}
