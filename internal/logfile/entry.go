package logfile

import (
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
)

const (
	headerPrefix = "# rulith-log/"
	header       = headerPrefix + "1\n"
	timeLayout   = "2006-01-02T15:04:05.000Z07:00"
)

// Entry is one line of a log. As read from a log, it is safe for a terminal.
type Entry struct {
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	Text   string    `json:"text"`
}

// String is the entry as it stands in the file, without the line break.
func (e Entry) String() string {
	source := strings.ReplaceAll(e.Source, " ", "_")
	return e.Time.Format(timeLayout) + " " + printable.Line(source+" "+e.Text)
}

// size is roughly the room that the entry takes.
func (e Entry) size() int { return len(timeLayout) + len(e.Source) + len(e.Text) }

func parseEntry(line string) (Entry, bool) {
	stamp, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
	when, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		return Entry{}, false
	}
	source, text, ok := strings.Cut(printable.Line(rest), " ")
	return Entry{Time: when, Source: source, Text: text}, ok
}

// checkFormat refuses the header of another format, and passes any other line.
func checkFormat(path, line string) error {
	version, isHeader := strings.CutPrefix(strings.TrimSpace(line), headerPrefix)
	if !isHeader || version == "" || headerPrefix+version+"\n" == header {
		return nil
	}
	return fault.New(fault.Failed, "%s is a log of format %.20s, from a newer rulith", path, version).
		Hint("use that rulith, or move the file away")
}
