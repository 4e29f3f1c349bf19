//go:build unix

package proctree

import (
	"errors"
	"os"
)

func (i Identity) signal(signal os.Signal) error {
	// Take a handle first, so that the process checked is the one signalled.
	process, err := os.FindProcess(i.PID)
	if err != nil {
		return err
	}
	defer process.Release() //nolint:errcheck // nothing to mend
	now, err := Identify(i.PID)
	if err == nil && now == i {
		err = process.Signal(signal)
	}
	if errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}
