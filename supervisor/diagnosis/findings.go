package diagnosis

import (
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/check"
)

// findings gathers what one check found across Agents or folders.
type findings struct {
	worst          check.Status
	details, fixes []string
}

func (f *findings) add(status check.Status, detail, fix string) {
	if f.worst == "" || f.worst == check.OK || status == check.Fail {
		f.worst = status
	}
	f.details = append(f.details, detail)
	if fix != "" && !slices.Contains(f.fixes, fix) {
		f.fixes = append(f.fixes, fix)
	}
}

// result is the findings under one id, or passed if there are none.
func (f *findings) result(id, passed string) check.Result {
	if len(f.details) == 0 {
		return check.Passed(id, passed)
	}
	return check.Result{ID: id, Status: f.worst, Detail: strings.Join(f.details, "; "), Fix: strings.Join(f.fixes, "; ")}
}
