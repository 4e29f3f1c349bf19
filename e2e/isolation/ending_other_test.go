//go:build !linux

package isolation

import (
	"testing"

	"github.com/rulith-dev/rulith/internal/winsec"
)

// finish returns only when the job has let go of the command's output, and so has ended.
func TestRevokeEndsACommandAndItsJob(t *testing.T) {
	w := newWorld(t, nil)
	agents := []string{control}
	if winsec.Enforced {
		agents = append(agents, isolated)
	}
	for _, agent := range agents {
		c := w.exec(agent, job("wait-for-job")...)
		c.assertJobAnswers()
		w.rulith("project", "revoke", "{project}", "--agent", agent)
		if code, said := c.finish(); code == 0 {
			t.Errorf("Agent %s: exit 0\n%s", agent, said)
		}
	}
}

func TestBackgroundJobsEndWithTheCall(t *testing.T) {
	want := works()
	if !winsec.Enforced {
		want = refused("does not isolate")
	}
	row{run: probe("leave-job")}.try(newWorld(t, nil), isolated, want)
}
