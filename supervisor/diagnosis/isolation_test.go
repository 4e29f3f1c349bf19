package diagnosis

import (
	"errors"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/supervisor/nodeworker"
)

func TestIsolationIsGradedByItsWorstFact(t *testing.T) {
	node := func(goos string) nodeworker.Facts { return nodeworker.Facts{GOOS: goos, Used: true} }
	gaps := []string{"sockets are open"}
	for _, c := range []struct {
		facts      isolationFacts
		want       check.Status
		has, lacks string
	}{
		{isolationFacts{}, check.OK, "could not read the decoy", "Node"},
		{isolationFacts{worker: node("linux")}, check.OK, "isolates its own commands", "is off"},
		{isolationFacts{goos: "linux", gaps: gaps}, check.Warn, "newer kernel", "is off"},
		{isolationFacts{goos: "windows", gaps: gaps}, check.OK, "leaves open: sockets are open", "kernel"},
		{isolationFacts{goos: "darwin", gaps: gaps, worker: node("darwin")}, check.Warn, "does not isolate its commands", "kernel"},
		{isolationFacts{worker: node("darwin")}, check.Warn, "built-in Worker", "isolates its own"},
		{isolationFacts{worker: node("darwin"), selfTest: errors.New("no Seatbelt")}, check.Fail, "does not isolate its commands", "decoy"},
		{isolationFacts{off: []string{"review"}}, check.Warn, "rulith isolation on --agent review", "Node"},
		{isolationFacts{off: []string{"review"}, selfTest: errors.New("no bwrap")}, check.Fail, "Agent review", "decoy"},
	} {
		got := c.facts.result()
		if text := got.Detail + got.Fix; got.Status != c.want || !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%+v gave %+v", c.facts, got)
		}
	}
}
