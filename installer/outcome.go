package installer

import (
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Warning is something that the user should know, and that stopped nothing.
type Warning struct {
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Outcome is what a command changed or, in a dry run, would change.
type Outcome struct {
	Changed  bool      `json:"changed"`
	DryRun   bool      `json:"dryRun"`
	Changes  []string  `json:"changes"`
	Warnings []Warning `json:"warnings,omitempty"`
}

func (o *Outcome) note(changes ...string) {
	o.Changes = append(o.Changes, changes...)
	o.Changed = len(o.Changes) > 0
}

func (o *Outcome) warn(detail, fix string) { o.Warnings = append(o.Warnings, Warning{detail, fix}) }

// Release describes the installed release.
type Release struct {
	Version string `json:"version"`
	Path    string `json:"path,omitempty"`
	Trust   string `json:"trust"`
}

// Result is what an install did.
type Result struct {
	Outcome
	Release Release           `json:"release"`
	Program string            `json:"program"`
	Node    string            `json:"node,omitempty"`
	Service installed.Service `json:"service"`
	Status  *control.Status   `json:"status,omitempty"`
	Next    []string          `json:"next,omitempty"`
}

func title(version string) string {
	if version == "" {
		return "the release"
	}
	return "release " + version
}
