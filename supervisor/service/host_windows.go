package service

import (
	"context"
	"os"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Host is the body of the Windows service: it runs the supervisor until ctx
// ends, and returns its exit code. Windows gives an administrator's service
// every right of an administrator, so the supervisor is a child without them.
func Host(ctx context.Context, l folders.Layout) (exitCode int, err error) {
	// Windows gives a service the environment that was registered with it. Wine does not.
	if record, err := installed.Load(l); err == nil && record.Account != nil {
		l.User, l.Home, l.Data = record.Account.User, record.Account.Home, record.Account.Data
	}
	token, err := privilege.Shed()
	if err != nil {
		return 0, err
	}
	defer token.Close()
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	child, err := proctree.Start(proctree.Spec{
		Path: program, Args: []string{"start"}, Dir: l.User, Env: append(os.Environ(), l.Env()...), System: proctree.System{Token: token},
	})
	if err != nil {
		return 0, err
	}
	select {
	case <-child.Done():
		// On Windows a Go panic exits 2 as well, but only a refusal is written down.
		code := fault.Code(child.Wait().Code)
		if status, _ := control.Report(ctx, l); code == fault.Usage && status.Supervisor.ExitCode != code {
			code = fault.Failed
		}
		return int(code), nil
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), 70*time.Second)
	defer cancel()
	// One that cannot be asked, or has only just started, ends with its job.
	_ = control.Stop(draining, l)
	child.Kill()
	child.Wait()
	return 0, nil
}
