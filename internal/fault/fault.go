// Package fault gives an error what a person needs to act on it: the exit code
// that scripts read, the lines that name each cause, and the way to mend it.
package fault

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rulith-dev/rulith/internal/printable"
)

// Code is an exit code of the rulith command. The values are a public contract.
type Code int

// The exit codes.
const (
	Failed      Code = 1   // anything without a code of its own
	Usage       Code = 2   // wrong usage or settings
	Absent      Code = 3   // not installed, or not running
	Unverified  Code = 4   // any fault in a release's archive, manifest, signature or files
	Unprotected Code = 5   // a folder is unprotected, or may not be a project
	Refused     Code = 126 // a command was not run, because it could not be isolated
	NotFound    Code = 127 // a command's program does not exist
)

// Error is a failure as a user sees it. It survives a trip through JSON.
type Error struct {
	Code    Code     `json:"code"`
	Summary string   `json:"summary"`
	Details []string `json:"details,omitempty"`
	Hints   []string `json:"hints,omitempty"`
	cause   error
}

// New formats a lower-case summary. A %w verb wraps as it does in fmt.Errorf,
// and the wrapped error's details and hints carry over.
func New(code Code, format string, args ...any) *Error {
	e := From(fmt.Errorf(format, args...))
	e.Code = code
	return e
}

// From describes any error, keeping the code, details and hints of the
// outermost Error that it wraps. The result is the caller's to extend.
func From(err error) *Error {
	e := &Error{Code: Failed, Summary: err.Error(), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		e.Code = inner.Code
		e.Details = append(e.Details, inner.Details...)
		e.Hints = append(e.Hints, inner.Hints...)
	}
	return e
}

// Detail adds one line for each cause.
func (e *Error) Detail(lines ...string) *Error {
	e.Details = append(e.Details, lines...)
	return e
}

// Hint adds a way to mend the fault, with the exact command where there is one.
func (e *Error) Hint(format string, args ...any) *Error {
	e.Hints = append(e.Hints, fmt.Sprintf(format, args...))
	return e
}

func (e *Error) Error() string { return e.Summary }

func (e *Error) Unwrap() error { return e.cause }

// Cause is the summary and its details on one line, for a status or a check.
func (e *Error) Cause() string {
	if len(e.Details) == 0 {
		return e.Summary
	}
	return e.Summary + ": " + strings.Join(e.Details, "; ")
}

// Fix is the hints on one line.
func (e *Error) Fix() string { return strings.Join(e.Hints, "; ") }

// Line is the cause and the fix on one line, for a log or a list.
func (e *Error) Line() string {
	if len(e.Hints) == 0 {
		return e.Cause()
	}
	return e.Cause() + "; " + e.Fix()
}

// Text is the whole error as lines that are safe to write to a terminal.
func (e *Error) Text() string {
	var b strings.Builder
	b.WriteString(printable.Line(e.Summary) + "\n")
	for _, line := range e.Details {
		b.WriteString("  " + printable.Line(line) + "\n")
	}
	for _, line := range e.Hints {
		b.WriteString("hint: " + printable.Line(line) + "\n")
	}
	return b.String()
}

// CodeOf is the exit code for err, and 0 for nil.
func CodeOf(err error) Code {
	if err == nil {
		return 0
	}
	return From(err).Code
}
