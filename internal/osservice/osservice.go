// Package osservice hands the supervisor to the system's service manager, so
// that it starts at boot and again after a crash.
//
// It registers through kardianos/service with a definition of our own, and adds
// what that library leaves out: any path works, every step can be repeated
// after a failure, a crash loop is never called running, and a manager that
// serves another home folder is never touched.
package osservice

import "errors"

// Name is what the service manager calls the service.
const Name = "rulith"

// ErrNoManager is matched by every error that means no service manager can be asked.
var ErrNoManager = errors.New("no service manager")

// Spec describes the service.
type Spec struct {
	System   bool     // started by the system's manager, not the account's own
	Program  string   // is run with the argument "start"
	Env      []string // NAME=VALUE; anyone may read these, so never a secret
	User     string   // the account's name
	UserHome string   // the account's home folder
	// Password is asked by Install where the system wants the account's: for a Windows service.
	Password func() (string, error)
}

// Phase is what the service is doing.
type Phase string

// The phases.
const (
	Missing    Phase = "missing" // the manager has no usable definition
	Stopped    Phase = "stopped"
	Running    Phase = "running"
	Stopping   Phase = "stopping"
	Restarting Phase = "restarting" // it crashed, and will be started again
	Failed     Phase = "failed"     // it ended in a way that a restart cannot mend
)

// State is the manager's view of the service.
type State struct {
	Phase    Phase
	Enabled  bool // it starts when its manager does
	PID      int
	Restarts int
	ExitCode int // of the last run; 0 if a signal ended it
}

// Restarts says whether the service is started again after that exit code. The
// others are a clean stop, and the refusals that only a person can mend.
func Restarts(exitCode int) bool { return exitCode != 0 && (exitCode < 2 || exitCode > 5) }
