package supervisor

import (
	"fmt"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/internal/redact"
)

func TestRotatedSecretsDoNotPileUp(t *testing.T) {
	h := newHome(t)
	h.Env, h.Roles = []string{"RULITH_TOKEN=rotated-0000"}, []string{}
	s := newSupervisor(t.Context(), h.Options, h.pace)
	var err error
	s.log, err = logfile.Open(h.Layout.Logs(), LogName, s.secrets)
	h.must(err)
	defer s.log.Close()
	s.record, s.watcher = h.record, &watcher{err: fmt.Errorf("the test reloads")}
	rotate := func(from, to int) {
		env := vars{"KEPT_TOKEN": "never-rotated"}
		for i := from; i < to; i++ {
			env[fmt.Sprintf("N%d_TOKEN", i)] = fmt.Sprintf("rotated-%04d", i)
		}
		h.configure("default", env, nil)
		h.must(s.reload(nil))
	}
	expect := func(cleared bool, secrets ...string) {
		t.Helper()
		for _, secret := range secrets {
			if got := s.secrets.Clear(secret); got == redact.Mark != cleared {
				t.Errorf("%s is logged as %s", secret, got)
			}
		}
	}
	rotate(0, 2)
	rotate(2, 2+keptRetired)
	rotate(1000, 1001)
	expect(true, "rotated-0001") // a role that drains may print it yet

	s.pace.drain = -time.Second
	h.must(s.reload(nil))
	expect(false, "rotated-0001")
	expect(true, "rotated-0000", "rotated-0002", "rotated-0257", "rotated-1000", "never-rotated")
}
