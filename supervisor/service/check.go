package service

import (
	"context"
	"fmt"
	"runtime"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
)

const checkID = "service"

// facts is what Check found out.
type facts struct {
	held    bool // a supervisor runs, whoever started it
	state   osservice.State
	current bool // the definition is the one that install writes
	lingers bool
}

// Check says whether the supervisor runs, and whether it will after a reboot. It changes nothing.
func Check(ctx context.Context, l folders.Layout, r *installed.Record) check.Result {
	f := facts{held: control.Held(l)}
	if Managed(r) {
		spec := Spec(l, r)
		var err error
		if f.state, err = spec.State(ctx); err != nil {
			return check.Failed(checkID, withWayOut(err))
		}
		f.current = spec.Current()
		f.lingers, _ = osservice.Lingers(ctx, spec.User)
	}
	return judge(l, r, f)
}

func judge(l folders.Layout, r *installed.Record, f facts) check.Result {
	spec := Spec(l, r)
	finding := func(status check.Status, fix, format string, args ...any) check.Result {
		return check.Result{ID: checkID, Status: status, Detail: fmt.Sprintf(format, args...), Fix: fix}
	}
	start := advice(l, r, "start")
	const repair = "run `rulith install` again"
	when := "boot"
	if !spec.System && runtime.GOOS != "linux" {
		when = "logon"
	}
	switch {
	case !Managed(r) && !f.held:
		return finding(check.Warn, start, "the supervisor is not running, and no service starts it")
	case r.Service == installed.ServiceNone:
		return check.Passed(checkID, "the supervisor is running; no service was asked for")
	case !Managed(r):
		return finding(check.Warn, "have this computer run `rulith start` at boot, or install again where a service manager runs",
			"the supervisor runs in the background, and will not survive a reboot")
	case f.state.Phase == osservice.Missing:
		return finding(check.Fail, repair, "%s is missing or damaged", spec.Path())
	case f.held && f.state.PID == 0 && f.state.Phase != osservice.Running && f.state.Phase != osservice.Stopping:
		return finding(check.Warn, advice(l, r, "restart"), "the supervisor was started by hand, so nothing restarts it after a crash")
	case f.state.Phase == osservice.Restarting:
		return finding(check.Fail, "run `"+spec.LogCommand()+"` to see why", "the supervisor crashed, and has been restarted %d times", f.state.Restarts)
	case f.state.Phase == osservice.Failed:
		return finding(check.Fail, "mend what `rulith status` names, then "+start, "the service gave up with exit code %d", f.state.ExitCode)
	case f.state.Phase != osservice.Running:
		return finding(check.Warn, start, "the service is %s", f.state.Phase)
	case !f.state.Enabled:
		return finding(check.Warn, repair, "the service runs, but is not enabled at %s", when)
	case !spec.System && !f.lingers:
		return finding(check.Warn, "run `sudo loginctl enable-linger "+printable.Word(spec.User)+"`", "the service runs only while you are logged in")
	case !f.current:
		return finding(check.Warn, repair, "the service runs, but %s is not as install wrote it", spec.Path())
	}
	return check.Passed(checkID, fmt.Sprintf("the %s service is running, and starts at %s", r.Service, when))
}
