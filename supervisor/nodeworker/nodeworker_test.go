package nodeworker

import (
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func TestWhatBecomesOfCommands(t *testing.T) {
	const csc = `D:\Win\Microsoft.NET\Framework64\v4.0.30319\csc.exe`
	for _, c := range []struct {
		goos         string
		used, hasCsc bool
		commands     control.Fate
		reason       string
		grade        check.Status // of the check "csc"
	}{
		{"windows", true, false, control.Refused, csc, check.Fail},
		{"windows", true, true, "", "", check.OK},
		{"windows", false, false, "", "", check.OK},
		{"darwin", true, false, control.Unisolated, "does not isolate", ""},
		{"darwin", false, false, "", "", ""},
		{"linux", true, false, "", "", ""},
	} {
		facts := Facts{GOOS: c.goos, Used: c.used, Csc: cscPath(`D:\Win\`), HasCsc: c.hasCsc}
		var limit control.WorkerLimit
		if found := facts.Limit(); found != nil {
			limit = *found
		}
		var grade check.Status
		for _, result := range facts.CscCheck() {
			grade = result.Status
		}
		if limit.Commands != c.commands || !strings.Contains(limit.Reason, c.reason) || grade != c.grade {
			t.Errorf("%+v gave %+v and the grade %q", facts, limit, grade)
		}
	}
}
