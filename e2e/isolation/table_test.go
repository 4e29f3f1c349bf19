package isolation

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/winsec"
)

// row is one thing that a command tries, and what happens.
type row struct {
	tries string
	on    string // the systems on which it holds; "" is all
	run   []string
	// The isolated Agent goes first, and then the control, in the same world.
	isolated, control outcome

	before    step   // ahead of the install
	given     []step // ahead of the command
	meanwhile step   // while the command runs; run must be a probe that starts with "pause"
	then      step   // after the isolated command
}

type step = func(*world)

// outcome is an exit code, and what must be said with it.
type outcome struct {
	code int
	says []string
}

func works(says ...string) outcome   { return outcome{0, says} }
func fails(says ...string) outcome   { return outcome{denied, says} }
func refused(says ...string) outcome { return outcome{126, says} }

const unixes = "linux darwin"

func TestWhatACommandTries(t *testing.T) {
	t.Parallel()
	for _, r := range slices.Concat(credentialRows(), secretRows(), writeRows(), fenceRows(), networkRows(), gitRows(), workRows(), systemRows()) {
		if r.on == "" || slices.Contains(strings.Fields(r.on), runtime.GOOS) {
			t.Run(r.tries, r.test)
		}
	}
}

func (r row) test(t *testing.T) {
	w := newWorld(t, r.before)
	for _, arrange := range r.given {
		arrange(w)
	}
	if !winsec.Enforced && r.isolated.code != 126 {
		r.isolated, r.then = refused("does not isolate"), nil
	}
	r.try(w, isolated, r.isolated)
	if r.then != nil {
		r.then(w)
	}
	r.try(w, control, r.control)
}

func (r row) try(w *world, agent string, want outcome) {
	c := w.exec(agent, append([]string{"--"}, r.run...)...)
	if r.meanwhile != nil && want.code != 126 {
		c.await("paused")
		r.meanwhile(w)
		fmt.Fprintln(c.input)
	}
	code, said := c.finish()
	missing := slices.ContainsFunc(w.expand(want.says...), func(part string) bool { return !strings.Contains(said, part) })
	if code != want.code || missing || want.code != 0 && strings.Contains(said, decoy) {
		w.t.Errorf("Agent %s: exit %d, want %d and the words %q\n%s", agent, code, want.code, want.says, said)
	}
}

// shell is a script that ends as a probe does.
func shell(script string) []string {
	return []string{"sh", "-c", fmt.Sprintf(`sh -ec "$0" || exit %d`, denied), script}
}

func file(path, content string) step {
	return func(w *world) { w.must(writeFile(w.path(path), w.path(content))) }
}

func secret(path string) step { return file(path, decoy+"\n") }

func link(path, target string) step {
	return func(w *world) {
		w.must(os.MkdirAll(filepath.Dir(w.path(path)), 0o700))
		w.must(os.Symlink(w.path(target), w.path(path)))
	}
}

func variable(entry string) step { return func(w *world) { w.env = append(w.env, w.path(entry)) } }

func setting(key, value string) step { return func(w *world) { w.both("config", "set", key, value) } }

func onHost(args ...string) step { return func(w *world) { w.host(args...) } }

func script(text string) step { return onHost("sh", "-ec", text) }

// listener names its address {listener}.
func listener(network, address string) step {
	return func(w *world) {
		l, err := listen(network, w.path(address))
		w.must(err)
		w.t.Cleanup(func() { _ = l.Close() })
		w.places["listener"] = l.Addr().String()
	}
}

func present(path string) step {
	return func(w *world) {
		if !w.exists(path) {
			w.t.Errorf("there is no %s", path)
		}
	}
}

func absent(path string) step {
	return func(w *world) {
		if w.exists(path) {
			w.t.Errorf("%s has appeared", path)
		}
	}
}

func steps(all ...step) step {
	return func(w *world) {
		for _, s := range all {
			s(w)
		}
	}
}
