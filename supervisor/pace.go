package supervisor

import (
	"time"

	"github.com/rulith-dev/rulith/supervisor/control"
)

// pace is every length of time that the supervisor goes by.
type pace struct {
	overdue  time.Duration // a role that is not ready by then is reported
	proof    time.Duration // the least that a ready role stays up before it counts as running
	steady   time.Duration // a role that was ready for this long is in no crash loop
	backoff  time.Duration // the first pause between restarts; it doubles
	maxPause time.Duration
	retry    time.Duration // between a blocked role's attempts
	drain    time.Duration
	recall   time.Duration // the drain of an unisolated Worker once isolation is on: it could still take work
	quiet    time.Duration // after an edit, before settings are read
}

func usualPace() pace {
	return pace{
		overdue: 15 * time.Second, proof: 500 * time.Millisecond, steady: time.Minute,
		backoff: 250 * time.Millisecond, maxPause: 30 * time.Second, retry: 30 * time.Second,
		drain: control.DrainTime, recall: 2 * time.Second, quiet: 150 * time.Millisecond,
	}
}

// streak is a role's crashes since it last ran steadily.
type streak struct {
	crashes int
	longest time.Duration // that any of those runs was ready for
}

// after counts one more crash, of a run that had been ready for so long.
func (p pace) after(s streak, ready time.Duration) streak {
	if ready >= p.steady {
		return streak{crashes: 1}
	}
	return streak{crashes: s.crashes + 1, longest: max(s.longest, ready)}
}

// pause is the wait before the next start: none after a first crash.
func (p pace) pause(s streak) time.Duration {
	if s.crashes < 2 {
		return 0
	}
	return min(p.backoff<<min(s.crashes-2, 20), p.maxPause)
}

// probation is how long the next run must stay ready to count as running. In a
// loop it must clearly outlast the runs before it; one crash is not yet a loop.
func (p pace) probation(s streak) time.Duration {
	limit := p.steady
	if s.crashes < 2 {
		limit = 4 * p.proof
	}
	return min(p.proof+s.longest+s.longest/4, limit)
}
