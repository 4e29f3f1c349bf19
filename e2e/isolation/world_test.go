package isolation

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/removal"
)

// The two Agents of every world. Only their switches differ.
const (
	isolated = "default"
	control  = "loose"
)

// decoy is what every secret in these tests says.
const decoy = "a-decoy-secret"

// patience is generous because the machine may be busy; nothing waits it out when all is well.
const patience = 5 * time.Minute

// world is one account with Rulith installed and one project open.
type world struct {
	t *testing.T
	// places fills in the {names} in paths and arguments.
	places map[string]string
	env    []string
	// release is what install is told.
	release []string
	// within is the start of a command line that gives rulith other surroundings.
	within []string
	// terminal, if set, is the standard input of commands.
	terminal *os.File
}

// newWorld makes t parallel. before, unless nil, runs ahead of the install.
func newWorld(t *testing.T, before func(*world)) *world {
	t.Parallel()
	root, err := scratchFolder()
	w := &world{t: t, places: map[string]string{}}
	w.must(err)
	t.Cleanup(func() { w.must(removal.Tree(root)) })
	for name, path := range map[string]string{
		"root": ".", "home": "home", "project": "home/my app", "data": "home/data", "tools": "home/data/work/" + isolated,
	} {
		w.places[name] = filepath.Join(root, path)
	}
	w.env = w.expand("HOME={home}", "USERPROFILE={home}", "RULITH_DATA={data}", "RULITH_SYSTEM={root}/system",
		"PATH="+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0")
	if runtime.GOOS == "windows" {
		for _, name := range []string{"SystemRoot", "ComSpec", "PATHEXT", "TEMP", "TMP"} {
			w.env = append(w.env, name+"="+os.Getenv(name))
		}
		w.env = append(w.env, w.expand(`LOCALAPPDATA={home}\AppData\Local`, `APPDATA={home}\AppData\Roaming`)...)
	}
	w.release = []string{filepath.Join(kit, "release.tar.gz"), "--key", filepath.Join(kit, "publisher.pub")}
	if before != nil {
		before(w)
	}
	w.must(os.MkdirAll(w.path("{project}"), 0o700))
	w.install()
	w.rulith("agent", "add", control)
	w.rulith("isolation", "off", "--yes", "--agent", control)
	w.both("project", "open", "{project}")
	w.both("config", "set", "worker.env.RULITH_CONNECTION_KEY", decoy)
	return w
}

func (w *world) install() {
	w.t.Helper()
	w.rulith(append([]string{"install", "--no-service", "--yes"}, w.release...)...)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) path(text string) string {
	for name, place := range w.places {
		text = strings.ReplaceAll(text, "{"+name+"}", place)
	}
	return strings.ReplaceAll(text, "{probe}", program("probe"))
}

func (w *world) expand(texts ...string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, w.path(text))
	}
	return expanded
}

func (w *world) exists(path string) bool {
	_, err := os.Lstat(w.path(path))
	return err == nil
}

func (w *world) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	w.t.Cleanup(cancel)
	args = w.expand(args...)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.path("{project}"), w.env, patience
	return cmd
}

// host runs a program as the user would, outside any sandbox.
func (w *world) host(args ...string) string {
	w.t.Helper()
	output, err := w.command(args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return string(output)
}

func (w *world) rulith(args ...string) string {
	w.t.Helper()
	return w.host(append([]string{program("rulith")}, args...)...)
}

func (w *world) both(args ...string) {
	w.t.Helper()
	for _, agent := range []string{isolated, control} {
		w.rulith(append(args, "--agent", agent)...)
	}
}

// call is a running `rulith exec`.
type call struct {
	*exec.Cmd
	w      *world
	input  *os.File
	output *bufio.Reader // stdout and stderr; it ends when no process holds either
	ends   []io.Closer
}

// exec starts `rulith exec`. args is what follows the choice of Agent.
func (w *world) exec(agent string, args ...string) *call {
	w.t.Helper()
	stdin, input, err := os.Pipe()
	w.must(err)
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	w.must(err)
	defer stdout.Close()
	_ = output.SetDeadline(time.Now().Add(patience)) // Windows has none for pipes
	c := &call{w.command(slices.Concat(w.within, []string{program("rulith"), "exec", "--agent", agent}, args)...),
		w, input, bufio.NewReader(output), []io.Closer{input, output}}
	// Whatever the probe leaves running ends with its input.
	w.t.Cleanup(c.close)
	c.Stdin, c.Stdout, c.Stderr = stdin, stdout, stdout
	if w.terminal != nil {
		c.Stdin = w.terminal
	}
	w.must(c.Start())
	return c
}

func (c *call) close() {
	for _, end := range c.ends {
		_ = end.Close()
	}
}

// await reads up to a line that the probe prints.
func (c *call) await(line string) {
	c.w.t.Helper()
	for said := ""; !strings.HasSuffix(said, line+"\n"); {
		more, err := c.output.ReadString('\n')
		if said += more; err != nil {
			c.w.t.Fatalf("no %q from the command: %v\n%s", line, err, said)
		}
	}
}

// finish waits until rulith has exited and no process holds the command's output.
func (c *call) finish() (code int, said string) {
	c.w.t.Helper()
	defer c.close()
	rest, err := io.ReadAll(c.output)
	if err != nil {
		c.w.t.Fatalf("a process is left that holds the command's output: %v\n%s", err, rest)
	}
	_ = c.Wait() // the code says it all
	return c.ProcessState.ExitCode(), string(rest)
}
