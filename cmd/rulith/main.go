// Command rulith installs, verifies and supervises an AI Agent and its Worker,
// and keeps the commands that a model runs away from their credentials.
//
// This package turns flags into calls and results into output. The logic lives
// in the packages that it imports.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/fault"
)

func main() {
	// The libraries' start-up all but fills the first heap, and most commands
	// are over sooner than the collection that this would set off.
	// So the first one, which frees this object, is put off.
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	os.Exit(run(os.Args[1:]))
}

// exitStatus ends the program with a code after the command has said all that
// there is to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	failure := fault.From(err)
	if !a.parsed {
		failure = fault.New(fault.Usage, "%w", err).Hint("run `%s --help`", cmd.CommandPath())
	}
	if len(failure.Hints) == 0 && diskspace.IsFull(err) {
		failure.Hint("make room on that disk, then run the command again")
	}
	a.printError(failure)
	return int(failure.Code)
}
