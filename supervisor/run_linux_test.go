package supervisor

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
)

func TestRefusesToStartAndStatusSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*home)
		code  fault.Code
		words string
	}{
		"a changed byte":  {func(h *home) { h.tamper() }, fault.Unverified, "rulith-worker.mjs"},
		"a broken record": {func(h *home) { h.must(os.WriteFile(h.Layout.Record(), []byte("{"), 0o600)) }, fault.Unverified, "install.json"},
		"broken settings": {func(h *home) { h.save("default", "{\n  oops") }, fault.Usage, "2"},
		"settings that lie in the open": {func(h *home) {
			outside := filepath.Join(h.Layout.User, "open.json")
			h.must(os.WriteFile(outside, []byte("{}"), 0o600))
			h.must(os.Chmod(outside, 0o644))
			h.must(os.Remove(h.Layout.Settings("default")))
			h.must(os.Symlink(outside, h.Layout.Settings("default")))
		}, fault.Unprotected, "local.json"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			c.spoil(h)
			since := time.Now()
			if err := run(h.ctx(), h.Options, h.pace); fault.CodeOf(err) != c.code {
				t.Fatalf("got %v, want exit %d", err, c.code)
			}
			status, err := control.Report(h.ctx(), h.Layout)
			if fault.CodeOf(err) != fault.Absent || status.Supervisor.ExitCode != c.code {
				t.Errorf("status is %+v, %v", status, err)
			}
			h.contains(status.Supervisor.Reason, c.words)
			h.expect(status.Role("default", "agent"), control.Stopped, "")
			if _, err := control.Settle(h.ctx(), h.Layout, since); fault.CodeOf(err) != c.code {
				t.Errorf("Settle: got %v, want exit %d", err, c.code)
			}
		})
	}
}

func TestAnEarlierRefusalDoesNotOutliveItsCause(t *testing.T) {
	h := newHome(t)
	mend := h.tamper()
	if run(h.ctx(), h.Options, h.pace) == nil {
		t.Fatal("a changed release ran")
	}
	mend()
	h.start()
	h.must(control.Stop(h.ctx(), h.Layout))
	if status, err := control.Report(h.ctx(), h.Layout); fault.CodeOf(err) != fault.Absent || status.Supervisor.Reason != "" {
		t.Errorf("status is %+v, %v", status, err)
	}
}

func TestTightensAndSaysSo(t *testing.T) {
	h := newHome(t)
	h.must(os.Chmod(h.Layout.Settings("default"), 0o644))
	h.expect(h.start().Role("default", "agent"), control.Running, "")
	h.stop()
	h.contains(h.log(), "tightened", h.Layout.Settings("default"))
}

func TestOneSupervisorPerHome(t *testing.T) {
	h := newHome(t)
	before := h.start()
	trace := filepath.Join(h.Layout.Run(), "supervisor.json")
	first, err := os.ReadFile(trace)
	h.must(err)
	if err = run(h.ctx(), h.Options, h.pace); err == nil {
		t.Fatal("a second supervisor ran")
	}
	h.contains(err.Error(), "already running")
	if second, _ := os.ReadFile(trace); string(second) != string(first) {
		t.Errorf("the second start wrote %s", second)
	}
	if after := h.reload(); after.Role("default", "agent") != before.Role("default", "agent") {
		t.Errorf("the first supervisor is now %+v", after)
	}
}

func TestRootDoesNotRunAnotherAccountsInstall(t *testing.T) {
	h := newHome(t)
	h.Layout.IsSystem = true
	h.must(os.MkdirAll(h.Layout.System, 0o755))
	h.record.Service = installed.ServiceSystem
	h.record.Account = &installed.Account{Name: "other", UID: 4242, GID: 4242, User: h.Layout.User, Home: h.Layout.Home, Data: h.Layout.Data}
	h.must(h.record.Save(h.Layout))
	if err := checkAccount(h.Layout); (err != nil) != (os.Geteuid() == 0) {
		t.Errorf("as uid %d: %v", os.Geteuid(), err)
	}
}

func TestRolesStartWithoutASandbox(t *testing.T) {
	h := newHome(t)
	h.record.Bwrap = filepath.Join(h.Layout.User, "bwrap")
	h.must(os.Symlink("/bin/false", h.record.Bwrap))
	h.must(h.record.Save(h.Layout))
	status := h.start()
	h.expect(status.Role("default", "worker"), control.Running, "")
	if status.Sandbox == nil || status.Sandbox.Fix == "" || !status.Agents[0].CommandsRefused {
		t.Fatalf("status is %+v", status)
	}
	h.must(os.Remove(h.record.Bwrap))
	if status = h.reload(); status.Sandbox != nil || status.Agents[0].CommandsRefused {
		t.Errorf("with the system's bwrap, which this test needs: %+v", status.Sandbox)
	}
}

func TestStopDrainsThenKills(t *testing.T) {
	t.Run("drains", func(t *testing.T) {
		h := newHome(t)
		h.configure("default", vars{"TESTROLE_MANAGED_STOP": "0"}, vars{"TESTROLE_DRAIN": "300"})
		h.start()
		h.must(control.Stop(h.ctx(), h.Layout))
		h.contains(h.log(), "agent stopping (SIGTERM)", "worker stopping (managed)", "worker drained")
	})
	t.Run("kills", func(t *testing.T) {
		h := newHome(t)
		h.pace.drain = 100 * time.Millisecond
		h.configure("default", nil, vars{"TESTROLE_IGNORE_STOP": "1"})
		h.start()
		h.must(control.Stop(h.ctx(), h.Layout))
		h.contains(h.log(), "default/worker did not stop", "default/worker was ended by SIGKILL")
	})
}
