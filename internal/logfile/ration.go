package logfile

import (
	"fmt"
	"time"
)

const (
	burst      = 1 << 20  // bytes that a source may log at once
	perSecond  = 16 << 10 // and the rate at which it earns them back
	maxHeld    = 16 << 10
	holdPeriod = time.Second
)

// ration is one source's share of the log, which keeps a flood from rotating
// everyone else's lines away. Past its share a source keeps only its latest
// lines, since the last words before a crash are the ones worth having.
type ration struct {
	spent    int
	held     []Entry
	heldSize int
	dropped  int
}

// admit reports whether e may be written now, and otherwise holds it.
func (r *ration) admit(e Entry) bool {
	if len(r.held) == 0 && r.spent+e.size() <= burst {
		r.spent += e.size()
		return true
	}
	r.held = append(r.held, e)
	r.heldSize += e.size()
	for r.heldSize > maxHeld && len(r.held) > 1 {
		r.heldSize -= r.held[0].size()
		r.held = r.held[1:]
		r.dropped++
	}
	return false
}

func (r *ration) earn(elapsed time.Duration) {
	r.spent -= int(min(elapsed.Seconds()*perSecond, float64(r.spent)))
}

// release gives up the held lines, behind a count of those that were dropped.
func (r *ration) release() (entries []Entry) {
	if r.dropped > 0 {
		notice := r.held[0]
		notice.Text = fmt.Sprintf("[%d lines dropped: too much output]", r.dropped)
		entries = append(entries, notice)
	}
	entries = append(entries, r.held...)
	*r = ration{spent: r.spent}
	return entries
}
