package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/rulith-dev/rulith/manifest/release"
)

// progress draws a bar on a terminal, and nothing anywhere else. done wipes it.
func (a *app) progress(label string) (report release.Progress, done func()) {
	return a.bar(label, true)
}

func (a *app) bar(label string, ofBytes bool) (report release.Progress, done func()) {
	if !isTerminal(a.stderr) || os.Getenv("TERM") == "dumb" {
		return nil, func() {}
	}
	var bar *progressbar.ProgressBar
	report = func(read, total int64) {
		if bar == nil && total > 0 {
			bar = progressbar.NewOptions64(total,
				progressbar.OptionSetWriter(a.stderr),
				progressbar.OptionSetDescription(label),
				progressbar.OptionSetWidth(24),
				progressbar.OptionShowBytes(ofBytes),
				progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionClearOnFinish())
		}
		if bar != nil {
			_ = bar.Set64(read) // a bar that cannot be drawn is no reason to stop
		}
	}
	return report, func() {
		if bar != nil {
			_ = bar.Finish()
			bar = nil
		}
	}
}
