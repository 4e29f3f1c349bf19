package child

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rulith-dev/rulith/internal/proctree"
)

func TestMain(m *testing.M) {
	if host, err := Connect(); err == nil {
		_ = host.Send(Event{Type: WorkerReady, ManagedStop: true})
		<-host.Stop()
		os.Exit(7)
	}
	os.Exit(m.Run())
}

func TestNodeAndBuiltInRolesStopOnRequest(t *testing.T) {
	script := filepath.Join(t.TempDir(), "a role.js")
	if err := os.WriteFile(script, []byte(`
		process.on('message', m => m.operation === 'stop' && process.exit(7))
		const job = require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], {detached: true, stdio: 'ignore'})
		process.send({protocol: 'rulith-local-event', event: {type: 'up', managedStop: true, reason: String(job.pid), filler: 'x'.repeat(200000)}})`), 0o600); err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	for _, spec := range []proctree.Spec{{Path: "node", Args: []string{script}}, {Path: self}} {
		p, err := Start(spec)
		if err != nil {
			t.Fatal(err)
		}
		ready := <-p.Events()
		if ready.Type != WorkerReady {
			t.Fatalf("%s: %q, %s", spec.Path, ready.Type, p.Wait())
		}
		var detached proctree.Identity
		if pid, err := strconv.Atoi(ready.Reason); err == nil {
			if detached, err = proctree.Identify(pid); err != nil {
				t.Fatal(err)
			}
		}
		if err := p.AskToStop(true); err != nil {
			t.Fatal(err)
		}
		if exit := p.Wait(); exit.Code != 7 || exit.Survivors != 0 || detached.Alive() {
			t.Errorf("%s: %s, detached job alive: %v", spec.Path, exit, detached.Alive())
		}
	}
}
