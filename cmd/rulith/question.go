package main

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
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

	// A read from a terminal cannot be cancelled, and Ctrl-C must still end the program.
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answered <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return false, fault.New(fault.Failed, "interrupted; nothing was changed")
	case answer := <-answered:
		return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") || strings.EqualFold(answer, yes), nil
	}
}
