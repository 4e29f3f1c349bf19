package child

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/testrole"
)

// With a channel, the test binary is a built-in role.
func TestMain(m *testing.M) {
	host, err := Connect()
	if err != nil {
		os.Exit(m.Run())
	}
	_ = host.Send(Event{Type: WorkerReady, ManagedStop: true})
	<-host.Stop()
	_ = host.Send(Event{Type: "bye"})
}

func TestRoles(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range testrole.Files() {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		_ = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
	}
	_ = os.Symlink(testrole.Worker, filepath.Join(dir, "link.mjs"))
	self, _ := os.Executable()
	for _, c := range []struct{ program, script, env, events, says string }{
		{"node", testrole.Agent, "RULITH_TOKEN=t RULITH_SERVE_KEY=k3y", "start", "k3y\nagent ready\nagent stopping (managed)"},
		{"node", testrole.Worker, "TESTROLE_NO_SETUP=1 TESTROLE_MANAGED_STOP=0 TESTROLE_DRAIN=1", "up", "(SIGTERM)\nworker drained"},
		{"node", testrole.Worker, "", "availability needs setup", "needs setup"},
		{"node", "link.mjs", "", "", ""},
		{self, "", "", "up  bye", ""},
	} {
		out, _ := os.Create(filepath.Join(dir, "out"))
		p, err := Start(proctree.Spec{Path: c.program, Args: []string{c.script}, Dir: dir, Env: strings.Fields(c.env), Stdout: out, Stderr: out})
		if err != nil {
			t.Fatal(err)
		}
		limit := time.AfterFunc(time.Minute, p.Kill)
		var seen []string
		for e := range p.Events() {
			if seen == nil {
				_ = p.AskToStop(e.ManagedStop)
			}
			if e.State != Online {
				seen = append(seen, e.Type, e.State)
			}
		}
		exit := p.Wait()
		limit.Stop()
		out.Close()
		said, _ := os.ReadFile(out.Name())
		if strings.TrimSpace(strings.Join(seen, " ")) != c.events || exit.Code != 0 || !strings.Contains(string(said), c.says) {
			t.Errorf("%+v: sent %q, said %q, ended with %v", c, seen, said, exit)
		}
	}
}
