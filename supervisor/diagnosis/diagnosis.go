// Package diagnosis says whether this computer is safe and working, and how to
// mend what is not. It calls the checks that a start calls, and needs no
// running supervisor.
package diagnosis

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/diskspace"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/pathentry"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/project"
	"github.com/rulith-dev/rulith/supervisor/nodeworker"
	"github.com/rulith-dev/rulith/supervisor/service"
)

// Report is what `rulith doctor --json` prints.
type Report struct {
	OK     bool           `json:"ok"` // no check failed; warnings are allowed
	Checks []check.Result `json:"checks"`
	Mended []string       `json:"mended,omitempty"`
}

// Run makes every check. With fix, it first mends what is safe to mend.
func Run(ctx context.Context, l folders.Layout, fix bool) (Report, error) {
	record, recordErr := installed.Load(l)
	if recordErr == nil && record.Account != nil && !record.Account.IsCaller() {
		return Report{}, notTheAccount(runtime.GOOS, record.Account.Name)
	}

	var report Report
	var unprotected error
	if fix {
		report.Mended, unprotected = mend(ctx, l, record)
	} else {
		unprotected = protect.Check(l.CredentialRoots())
	}

	if recordErr != nil {
		report.Checks = []check.Result{check.Failed("release", recordErr), credentials(l, unprotected), agentSettings(l)}
	} else {
		var worker nodeworker.Facts
		report.Checks, worker = releaseAndNode(ctx, l, record)
		report.Checks = append(report.Checks, worker.CscCheck()...)
		report.Checks = append(report.Checks,
			trust(record),
			credentials(l, unprotected),
			isolation(ctx, l, record, worker),
			agentSettings(l),
			project.Diagnose(l, record),
			service.Check(ctx, l, record),
			roles(ctx, l),
			pathentry.Check(l, os.Getenv),
		)
		if runtime.GOOS == "linux" {
			report.Checks = append(report.Checks, bwrap(l, record))
		}
	}
	report.Checks = append(report.Checks, disk(l, diskspace.Free))
	report.OK = !slices.ContainsFunc(report.Checks, func(c check.Result) bool { return c.Status == check.Fail })
	return report, nil
}

func notTheAccount(goos, name string) *fault.Error {
	err := fault.New(fault.Usage, "this install runs as %s, and only that account can check it", name)
	if goos == "windows" {
		return err.Hint("sign in as %s, and run `rulith doctor` there", name)
	}
	return err.Hint("run `sudo -u %s -i rulith doctor`", printable.Word(name))
}
