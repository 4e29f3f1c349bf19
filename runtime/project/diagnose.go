package project

import (
	"fmt"
	"strings"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// Diagnose is Check for every Agent's projects. One that is gone blocks nothing, and only warns.
func Diagnose(l folders.Layout, r *installed.Record) check.Result {
	const id = "projects"
	grants, err := grant.List(l)
	if err != nil {
		return check.Failed(id, err)
	}
	status := check.Warn
	var details, fixes []string
	for _, g := range grants {
		if err := Check(l, r, g.Agent, g.Path); err != nil {
			failure := fault.From(err)
			details, fixes = append(details, failure.Cause()), append(fixes, failure.Fix())
			if failure.Code == fault.Unprotected {
				status = check.Fail
			}
		}
	}
	switch {
	case len(details) > 0:
		return check.Result{ID: id, Status: status, Detail: strings.Join(details, "; "), Fix: strings.Join(fixes, "; ")}
	case len(grants) == 0:
		return check.Passed(id, "none is open")
	}
	return check.Passed(id, fmt.Sprintf("%d open, apart from Rulith's folders and programs", len(grants)))
}
