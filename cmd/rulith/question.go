package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

// confirm asks a question with two answers, of which no is the default.
// --yes answers it; without that or a terminal it fails.
func (a *app) confirm(ctx context.Context, question, explanation, yes, no string) (bool, error) {
	if a.yes {
		return true, nil
	}
	if !isTerminal(a.stdin) {
		return false, fault.New(fault.Usage, "there is no terminal on which to ask: %s", question).
			Detail(strings.Split(explanation, "\n")...).Hint("add --yes to answer %q", yes)
	}
	fmt.Fprint(a.stderr, printable.Text(fmt.Sprintf("%s\n%s\n\n  [y] %s\n  [n] %s (default)\n\nChoose [y/N]: ",
		question, explanation, yes, no)))

	line, err := interruptible(ctx, func() ([]byte, error) { return bufio.NewReader(a.stdin).ReadBytes('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		fmt.Fprintln(a.stderr)
		return false, err
	}
	answer := strings.TrimSpace(string(line))
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") || strings.EqualFold(answer, yes), nil
}

// ask is nil once the question is answered with yes.
func (a *app) ask(ctx context.Context, q manage.Question) error {
	if yes, err := a.confirm(ctx, q.Text, q.Explanation, q.Yes, q.No); yes || err != nil {
		return err
	}
	return fault.New(fault.Failed, "cancelled; nothing was changed")
}
