package supervisor

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rulith-dev/rulith/internal/logfile"
)

// output is a process's stdout and stderr on their way to the log. They are two
// pipes, so that a line of one is never cut by a line of the other.
type output struct {
	stdout, stderr pipe
	copying        sync.WaitGroup
	end            ending // of stderr
}

type pipe struct{ host, child *os.File }

func newOutput() (*output, error) {
	o := &output{}
	var err error
	if o.stdout.host, o.stdout.child, err = os.Pipe(); err != nil {
		return nil, err
	}
	if o.stderr.host, o.stderr.child, err = os.Pipe(); err != nil {
		o.stdout.host.Close()
		o.stdout.child.Close()
		return nil, err
	}
	return o, nil
}

// copyTo is called once the process has its own copies of the pipes.
func (o *output) copyTo(log *logfile.Log, source string) {
	o.stdout.child.Close()
	o.stderr.child.Close()
	o.copying.Go(func() { log.Copy(source, o.stdout.host) })
	o.copying.Go(func() { log.Copy(source, io.TeeReader(o.stderr.host, &o.end)) })
}

// wait returns once an ended process's output is in the log.
func (o *output) wait() {
	hangUp := func() {
		o.stdout.host.Close()
		o.stderr.host.Close()
	}
	// The process may have handed a pipe to one outside its tree.
	defer time.AfterFunc(afterword, hangUp).Stop()
	o.copying.Wait()
	hangUp()
}

// ending keeps the last few kilobytes that are written to it.
type ending struct {
	text []byte
	cut  bool
}

func (e *ending) Write(p []byte) (int, error) {
	const keep = 4 << 10
	e.text = append(e.text, p[max(0, len(p)-keep-1):]...)
	if extra := len(e.text) - keep; extra > 0 {
		e.text, e.cut = slices.Delete(e.text, 0, extra), true
	}
	return len(p), nil
}

// lastWords is the line that most likely says why a process ended.
func (e *ending) lastWords() string {
	lines := strings.Split(string(e.text), "\n")
	if e.cut {
		// Half a line may hold half a secret, which nothing would recognise.
		lines = lines[1:]
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return ""
	}
	last := lines[len(lines)-1]
	// Node follows an uncaught error with its stack and its own version.
	if strings.HasPrefix(last, "Node.js v") {
		for _, line := range slices.Backward(lines) {
			if strings.Contains(line, "Error") && !strings.HasPrefix(line, " ") {
				return strings.TrimSpace(line)
			}
		}
	}
	// Rulith follows its own with details and hints.
	for _, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "rulith: ") {
			return strings.TrimSpace(line)
		}
		if !strings.HasPrefix(line, "hint: ") && !strings.HasPrefix(line, " ") {
			break
		}
	}
	return strings.TrimSpace(last)
}
