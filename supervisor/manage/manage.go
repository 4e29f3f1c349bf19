// Package manage changes who may do what: Agents, their projects, their
// credentials and their isolation. The command line and the page both call it,
// so its questions and notices are data, and it prints nothing.
//
// Each change works with or without a running supervisor, and returns only when
// it holds. Access is taken back on disk first, so that no new command can use
// it; then whatever still uses it is ended; and only then is anything deleted.
package manage

import (
	"context"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Question has two answers, of which No is the default.
type Question struct {
	Text        string `json:"text"`
	Explanation string `json:"explanation"`
	Yes         string `json:"yes"`
	No          string `json:"no"`
}

// checkOwner comes before every change, so that root makes nothing in another account's folder.
func checkOwner(l folders.Layout) error { return protect.Check([]string{l.Home}) }

// unlessDown drops the error of a supervisor that does not run, and so has no roles to care about.
func unlessDown(l folders.Layout, err error) error {
	if fault.CodeOf(err) == fault.Absent && !control.Held(l) {
		return nil
	}
	return err
}

// await returns once done holds for an Agent as the supervisor shows it; one that it has let go is the zero Agent.
func await(ctx context.Context, l folders.Layout, agent string, done func(control.Agent) bool) error {
	err := control.Watch(ctx, l, func(s control.Status) bool { return !done(s.Agent(agent)) })
	if fault.CodeOf(err) == fault.Absent {
		// A supervisor that goes meanwhile drains its roles first.
		return nil
	}
	return err
}

func gone(a control.Agent) bool { return a.Name == "" }

// settled says that no role is on its way up, and that none has a process left from earlier settings.
func settled(a control.Agent) bool {
	for _, role := range a.Roles {
		idle := role.State == control.Stopped || role.State == control.Blocked
		if role.State == control.Starting && !role.Overdue || idle && role.PID != 0 {
			return false
		}
	}
	return true
}
