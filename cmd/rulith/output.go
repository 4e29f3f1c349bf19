package main

import (
	"encoding/json"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
)

// ANSI colours.
const (
	red    = "31"
	green  = "32"
	yellow = "33"
)

// report prints result as JSON under --json, and otherwise calls human.
func (a *app) report(result any, human func()) error {
	a.reported = true
	if !a.json {
		human()
		return nil
	}
	out := json.NewEncoder(a.stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(result)
}

// say prints one line of a result. Whatever the arguments hold stays text.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stdout, printable.Line(fmt.Sprintf(format, args...)))
}

// sayText prints a result that a program may be reading: as it is, except to a terminal.
func (a *app) sayText(text string) {
	if isTerminal(a.stdout) {
		text = printable.Text(text)
	}
	fmt.Fprint(a.stdout, text)
}

// note prints one line of progress or warning, apart from the result.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable.Line(fmt.Sprintf(format, args...)))
}

func (a *app) printError(failure *fault.Error) {
	fmt.Fprint(a.stderr, paint(a.stderr, red, "rulith:"), " ", failure.Text())
	if a.json && !a.reported {
		_ = a.report(map[string]*fault.Error{"error": failure}, nil)
	}
}

// paint colours text that is bound for out, if that is a terminal that wants colour.
func paint(out *os.File, colour, text string) string {
	if !isTerminal(out) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || !takesEscapes(out) {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// reportUnless is report for a change that may have failed half way: a person still sees what was done.
func (a *app) reportUnless(failure error, result any, human func()) error {
	if failure == nil {
		return a.report(result, human)
	}
	if !a.json {
		human()
	}
	return failure
}
