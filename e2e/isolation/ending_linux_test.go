package isolation

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestBackgroundJobsEndWithTheCall(t *testing.T) {
	w := newWorld(t, nil)
	if code, said := w.exec(isolated, job("leave-job")...).finish(); code != 0 {
		t.Errorf("exit %d\n%s", code, said)
	}
	w.assertNoProcess()

	c := w.exec(control, job("leave-job")...)
	w.must(c.Wait())
	c.assertJobAnswers()
	w.rulith("isolation", "on", "--agent", control)
	c.finish()
}

func TestEveryEndingLeavesNothing(t *testing.T) {
	t.Parallel()
	send := func(signal syscall.Signal) func(*call, string) {
		return func(c *call, _ string) { c.w.must(c.Process.Signal(signal)) }
	}
	for _, ending := range []struct {
		name  string
		flags []string
		cause func(c *call, agent string)
		code  int
	}{
		{name: "timeout", flags: []string{"--timeout", "2s"}, code: 124},
		{name: "Ctrl-C", cause: send(syscall.SIGINT), code: 130},
		{name: "the caller is killed", cause: send(syscall.SIGKILL), code: -1},
		{name: "revoke", cause: func(c *call, agent string) { c.w.rulith("project", "revoke", "{project}", "--agent", agent) }, code: 137},
	} {
		for _, agent := range []string{isolated, control} {
			t.Run(ending.name+"/"+agent, func(t *testing.T) {
				w := newWorld(t, nil)
				// Both name what does not exist, which a careless mount would create.
				script("git init -q --template=; git config core.hooksPath .husky")(w)
				setting("isolation.hide", "{project}/.env")(w)
				list := func() string { return w.host("sh", "-c", "find . -name .git -prune -o -print | sort") }
				before := list()

				c := w.exec(agent, append(ending.flags, job("wait-for-job")...)...)
				if ending.cause != nil {
					c.assertJobAnswers()
					ending.cause(c, agent)
				}
				if code, said := c.finish(); code != ending.code {
					t.Errorf("exit %d, want %d\n%s", code, ending.code, said)
				}
				w.assertNoProcess()
				if after := list(); after != before {
					t.Errorf("the project held\n%sand now holds\n%s", before, after)
				}
			})
		}
	}
}

func TestCommandsCancelledAtRandomMomentsLeaveNoProcess(t *testing.T) {
	w := newWorld(t, nil)
	// The moments span twice this machine's time from the call to a running job.
	began := time.Now()
	first := w.exec(isolated, job("wait-for-job")...)
	first.assertJobAnswers()
	span := min(2*time.Since(began), 200*time.Millisecond)
	if len(w.processes()) == 0 {
		t.Fatal("the search for processes does not find a running command")
	}
	w.must(first.Process.Kill())
	first.finish()

	random := rand.New(rand.NewPCG(3, 200))
	for i := range 200 {
		c := w.exec(isolated, job("wait-for-job")...)
		time.Sleep(time.Duration(random.Float64() * float64(span)))
		w.must(c.Process.Signal([]os.Signal{syscall.SIGINT, syscall.SIGKILL}[i%2]))
		if code, said := c.finish(); code != 130 && code != -1 {
			t.Errorf("command %d: exit %d\n%s", i, code, said)
		}
	}
	w.assertNoProcess()
	row{run: probe("nothing")}.try(w, isolated, works())
}

// processes is the command line of each process that names this world.
func (w *world) processes() (found []string) {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	w.must(err)
	for _, name := range files {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), w.path("{root}")) {
			found = append(found, name+" "+strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return found
}

func (w *world) assertNoProcess() {
	w.t.Helper()
	for deadline := time.Now().Add(patience); len(w.processes()) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("still running:\n%s", strings.Join(w.processes(), "\n"))
		}
	}
}
