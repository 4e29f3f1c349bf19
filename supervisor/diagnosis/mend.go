package diagnosis

import (
	"context"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/service"
)

// mend does only what takes nothing away and overrides nobody's choice. What
// fails here is reported by the checks that follow. record may be nil.
func mend(ctx context.Context, l folders.Layout, record *installed.Record) (mended []string, unprotected error) {
	if mended, unprotected = protect.Repair(l.CredentialRoots()); unprotected != nil || record == nil {
		return mended, unprotected
	}
	planted, _ := running.Tidy(l)
	for _, finding := range planted {
		mended = append(mended, finding.String())
	}
	// Roles that a flaw had blocked can start now.
	if _, err := control.Reload(ctx, l); err == nil {
		return mended, nil
	}
	// A supervisor that was stopped on purpose stays stopped.
	if status, _ := control.Report(ctx, l); status.Supervisor.ExitCode != 0 && record.Service != installed.ServiceNone {
		if _, err := service.Start(ctx, l, record); err == nil {
			mended = append(mended, "started the supervisor, which had refused to start")
		}
	}
	return mended, nil
}
