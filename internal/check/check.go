// Package check is the shape of one finding, shared by start, doctor and the page.
package check

import "github.com/rulith-dev/rulith/internal/fault"

// Status grades a finding.
type Status string

// The grades. Only Fail makes doctor exit non-zero.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Result is one finding, with the way to mend it unless it is OK.
type Result struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Passed is a finding that needs no action.
func Passed(id, detail string) Result {
	return Result{ID: id, Status: OK, Detail: detail}
}

// Failed is the finding that an error describes.
func Failed(id string, err error) Result {
	failure := fault.From(err)
	return Result{ID: id, Status: Fail, Detail: failure.Cause(), Fix: failure.Fix()}
}
