package check

import (
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
)

// Findings gathers what one check found across Agents or folders.
type Findings struct {
	worst          Status
	details, fixes []string
}

// Add notes one finding. The worst grade is that of the whole.
func (f *Findings) Add(status Status, detail, fix string) {
	if f.worst == "" || f.worst == OK || status == Fail {
		f.worst = status
	}
	f.details = append(f.details, detail)
	if fix != "" && !slices.Contains(f.fixes, fix) {
		f.fixes = append(f.fixes, fix)
	}
}

// Result is the findings under one id, or passed if there are none.
func (f *Findings) Result(id, passed string) Result {
	if len(f.details) == 0 {
		return Passed(id, passed)
	}
	return Result{ID: id, Status: f.worst, Detail: strings.Join(f.details, "; "), Fix: strings.Join(f.fixes, "; ")}
}

// AddError notes the finding that an error describes.
func (f *Findings) AddError(status Status, err error) {
	failure := fault.From(err)
	f.Add(status, failure.Cause(), failure.Fix())
}
