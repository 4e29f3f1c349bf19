// Package nodeworker says what becomes of a Node Worker's commands on this
// computer. Such a Worker wraps them itself, so Rulith's self-test shows nothing
// of them: on Windows it compiles a launcher with csc.exe and refuses every
// command if it cannot, and on macOS it runs them bare.
//
// Start, `status` and `doctor` all take their words from here.
package nodeworker

import (
	"cmp"
	"os"
	"runtime"
	"strings"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/supervisor/control"
)

const useBuiltIn = "use the built-in Worker: run `rulith uninstall`, which keeps the settings, and then `rulith install`"

// Facts is all that the answers go by.
type Facts struct {
	GOOS string
	// Used says that the release's Worker is a Node script.
	Used bool
	// Csc is where a Node Worker looks for the C# compiler, on Windows.
	Csc    string
	HasCsc bool
}

// Look gathers the facts afresh. m must have been verified.
func Look(m *manifest.Manifest) Facts {
	worker, found := m.Role(control.WorkerRole)
	f := Facts{GOOS: runtime.GOOS, Used: found && worker.Program == ""}
	if f.GOOS == "windows" {
		f.Csc = cscPath(os.Getenv("SystemRoot"))
		info, err := os.Stat(f.Csc)
		f.HasCsc = err == nil && info.Mode().IsRegular()
	}
	return f
}

func cscPath(systemRoot string) string {
	return strings.TrimRight(cmp.Or(systemRoot, `C:\Windows`), `\`) + `\Microsoft.NET\Framework64\v4.0.30319\csc.exe`
}

// Limit is nil unless the Worker cannot isolate commands here.
func (f Facts) Limit() *control.WorkerLimit {
	switch {
	case !f.Used:
	case f.GOOS == "windows" && !f.HasCsc:
		return &control.WorkerLimit{Commands: control.Refused, Trouble: control.Trouble{
			Reason: "the Node Worker's commands are refused: it builds its sandbox with " + f.Csc + ", which is missing",
			Fix:    "turn on or repair .NET Framework 4.8 in Windows Features, then run `rulith service restart`; or " + useBuiltIn,
		}}
	case f.GOOS == "darwin":
		return &control.WorkerLimit{Commands: control.Unisolated, Trouble: control.Trouble{
			Reason: "a Node Worker does not isolate its commands on macOS, so they can read credentials",
			Fix:    useBuiltIn,
		}}
	}
	return nil
}

// CscCheck is doctor's finding, which only Windows has.
func (f Facts) CscCheck() []check.Result {
	const id = "csc"
	switch limit := f.Limit(); {
	case f.GOOS != "windows":
		return nil
	case limit != nil:
		return []check.Result{{ID: id, Status: check.Fail, Detail: limit.Reason, Fix: limit.Fix}}
	case f.HasCsc:
		return []check.Result{check.Passed(id, "the C# compiler that a Node Worker needs is at "+f.Csc)}
	}
	return []check.Result{check.Passed(id, f.Csc+" is missing, and only a Node Worker needs it")}
}
