package worker

import (
	"fmt"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/settings"
)

// say writes a line to the supervisor's log.
func (w *worker) say(format string, args ...any) {
	fmt.Fprintln(w.stderr, printable.Line(w.secrets.Clear(fmt.Sprintf(format, args...))))
}

// lastWords puts a whole error on one line, since `status` quotes only one.
func (w *worker) lastWords(err error) error {
	return fault.New(fault.CodeOf(err), "%s", w.secrets.Clear(oneLine(err)))
}

func oneLine(err error) string { return fault.From(err).Line() }

// configHint is the command that changes one of the Worker's variables.
func (w *worker) configHint(name, value string) string {
	return w.commandLine("config set worker.env." + name + " " + value)
}

func (w *worker) commandLine(words string) string { return settings.CommandFor(w.agent, words) }
