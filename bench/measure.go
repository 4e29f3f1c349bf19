//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"
)

// sample is the cost of one run.
type sample struct{ wall, cpu time.Duration }

func (s sample) String() string {
	// A server's share of one call cannot be told.
	if s.cpu == 0 {
		return fmt.Sprintf("%.1f ms", s.wall.Seconds()*1000)
	}
	return fmt.Sprintf("%.0f ms (CPU %.0f)", s.wall.Seconds()*1000, s.cpu.Seconds()*1000)
}

type contender func() (sample, error)

// race gives each contender's median. They take turns, so that a busy spell
// falls on all alike, and the first round only warms the caches.
func race(runs int, contenders ...contender) ([]sample, error) {
	walls, cpus := make([][]time.Duration, len(contenders)), make([][]time.Duration, len(contenders))
	for round := range runs + 1 {
		for i, run := range contenders {
			s, err := run()
			if err != nil {
				return nil, err
			}
			if round > 0 {
				walls[i], cpus[i] = append(walls[i], s.wall), append(cpus[i], s.cpu)
			}
		}
	}
	medians := make([]sample, len(contenders))
	for i := range medians {
		medians[i] = sample{median(walls[i]), median(cpus[i])}
	}
	return medians, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

const tableHead = "| Work | Rulith | Peer | Peer's time | Ratio | Target | Met |\n|---|---|---|---|---|---|---|\n"

// row is one line of the table.
type row struct {
	work, ours, peer, theirs, ratio, target string
	met                                     bool
}

func speedRow(work string, ours sample, peer string, theirs sample, target float64) row {
	ratio := ours.wall.Seconds() / theirs.wall.Seconds()
	return row{work, ours.String(), peer, theirs.String(), fmt.Sprintf("%.2f×", ratio), fmt.Sprintf("≤ %g×", target), ratio <= target}
}

// shareRow is one part of the row above it, to show where that one's time goes.
func shareRow(work string, part sample, peer string, theirs sample) row {
	r := speedRow(work, part, peer, theirs, 0)
	r.target = ""
	return r
}

func memoryRow(work string, peak, target float64) row {
	return row{work: work + ", peak RSS", ours: fmt.Sprintf("%.0f MiB", peak), target: fmt.Sprintf("≤ %g MiB", target), met: peak <= target}
}

func (r row) String() string {
	met := ""
	if r.met {
		met = "yes"
	} else if r.target != "" {
		met = "**no**"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s | %s |", r.work, r.ours, r.peer, r.theirs, r.ratio, r.target, met)
}
