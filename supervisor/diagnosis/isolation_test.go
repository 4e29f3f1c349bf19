package diagnosis

import (
	"errors"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
)

func TestIsolationIsGradedByItsWorstFact(t *testing.T) {
	for _, c := range []struct {
		facts      isolationFacts
		want       check.Status
		has, lacks string
	}{
		{isolationFacts{}, check.OK, "could not read the decoy", "Node"},
		{isolationFacts{nodeWorker: true}, check.OK, "isolates its own commands", "is off"},
		{isolationFacts{gaps: []string{"sockets are open"}, nodeWorker: true}, check.Warn, "sockets are open", "is off"},
		{isolationFacts{off: []string{"review"}}, check.Warn, "rulith isolation on --agent review", "Node"},
		{isolationFacts{off: []string{"review"}, selfTest: errors.New("no bwrap")}, check.Fail, "Agent review", "decoy"},
	} {
		got := c.facts.result()
		if text := got.Detail + got.Fix; got.Status != c.want || !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%+v gave %+v", c.facts, got)
		}
	}
}
