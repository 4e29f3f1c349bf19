package project

import (
	"fmt"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/running"
)

// Diagnose is Check for every Agent's projects. One that is gone blocks nothing, and only warns.
// A register of running commands that cannot be read fails, since it has every command refused.
func Diagnose(l folders.Layout, r *installed.Record) check.Result {
	const id = "projects"
	grants, err := grant.List(l)
	if err != nil {
		return check.Failed(id, err)
	}
	var found check.Findings
	if _, err := running.List(l); err != nil {
		found.AddError(check.Fail, err)
	}
	for _, g := range grants {
		switch err := Check(l, r, g.Agent, g.Path); {
		case fault.CodeOf(err) == fault.Unprotected:
			found.AddError(check.Fail, err)
		case err != nil:
			found.AddError(check.Warn, err)
		}
	}
	if len(grants) == 0 {
		return found.Result(id, "none is open")
	}
	return found.Result(id, fmt.Sprintf("%d open, apart from Rulith's folders and programs", len(grants)))
}
