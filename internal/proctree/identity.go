package proctree

import (
	"context"
	"os"
	"syscall"
	"time"
)

// Identity names one process for good. It can be stored: it does not match a
// later process with the same pid, even after a reboot.
type Identity struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// Identify names a running process. If there is none, the error is os.ErrProcessDone.
func Identify(pid int) (Identity, error) {
	start, err := startOf(pid)
	if err != nil {
		return Identity{}, err
	}
	return Identity{PID: pid, Start: start}, nil
}

// Alive reports whether the process still runs. One that only waits to be reaped does not.
func (i Identity) Alive() bool {
	now, err := Identify(i.PID)
	return err == nil && now == i
}

// Wait returns when the process has ended, or with the context's error. It
// polls only where the system gives no word of an exit.
func (i Identity) Wait(ctx context.Context) error {
	for !i.awaitExit(ctx) && i.Alive() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// Terminate asks the process to end. It is no error if it already has.
func (i Identity) Terminate() error { return i.signal(syscall.SIGTERM) }

// Kill ends the process. It is no error if it has already ended.
func (i Identity) Kill() error { return i.signal(os.Kill) }
