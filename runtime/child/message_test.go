package child

import (
	"strings"
	"testing"
)

const goodLine = `{"protocol":"rulith-local-event","event":{"reason":{},"type":"up"}}`

func eventsIn(text string) (events []Event) {
	for m := range messages(strings.NewReader(text)) {
		if e, ok := m.event(); ok {
			events = append(events, e)
		}
	}
	return events
}

func TestJunkIsDropped(t *testing.T) {
	for _, junk := range []string{"\xff{", `{"protocol":"other","event":{"type":"up"}}`, `{"protocol":"rulith-local-event","event":3}`, goodLine + strings.Repeat(" ", maxMessage)} {
		if got := eventsIn(junk + "\n" + goodLine + "\n"); len(got) != 1 {
			t.Errorf("after %.50q: %d events", junk, len(got))
		}
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(goodLine)
	f.Add("null\n[")
	f.Fuzz(func(t *testing.T, junk string) {
		if got := eventsIn(junk + "\n" + goodLine); len(got) == 0 || got[len(got)-1].Type != WorkerReady {
			t.Errorf("the event after the junk is lost: %v", got)
		}
	})
}
