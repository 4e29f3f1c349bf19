package main

import (
	"strings"

	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

func (a *app) printWithdrawal(w manage.Withdrawal) {
	for _, p := range w.Revoked {
		switch {
		case p.Trouble() != "":
			a.say("Revoked %s, which %s.", p.Path, p.Trouble())
		case len(p.SharedWith) > 0:
			a.say("Revoked %s. It stays open for %s.", p.Path, strings.Join(p.SharedWith, ", "))
		default:
			a.say("Revoked %s.", p.Path)
		}
		for _, line := range p.Warnings() {
			a.note("warning: %s", line)
		}
	}
	a.printEnded(w.Ended)
}

func (a *app) printEnded(e running.Ended) {
	for _, p := range e.Stopped {
		a.say("Stopped %s (pid %d).", p.Name, p.PID)
	}
	for _, p := range e.Survivors {
		a.say("Could not stop %s (pid %d): %s.", p.Name, p.PID, p.Reason)
	}
	for _, finding := range e.SetAside {
		a.note("warning: %s", finding)
	}
}
