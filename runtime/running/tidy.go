package running

import (
	"errors"
	"os"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/runtime/gitguard"
)

// Tidy does what owners could not, being killed or having failed: it sets aside
// what their commands planted in a repository, and drops their entries.
func Tidy(l folders.Layout) ([]gitguard.Finding, error) {
	return readAndTidy(l, func(Command) bool { return true })
}

// TidyFor is Tidy before a command in project, which may be "". A sweep that
// fails is an error only if it is of that project, or one within or around it.
func TidyFor(l folders.Layout, project string) ([]gitguard.Finding, error) {
	return readAndTidy(l, func(c Command) bool {
		return project != "" && (folders.Within(project, c.Git.Project) || folders.Within(c.Git.Project, project))
	})
}

func readAndTidy(l folders.Layout, failureMatters func(Command) bool) ([]gitguard.Finding, error) {
	all, unread := read(l)
	findings, err := tidy(all, failureMatters)
	return findings, errors.Join(unread, err)
}

func tidy(all []Command, failureMatters func(Command) bool) (findings []gitguard.Finding, err error) {
	for _, c := range all {
		if c.Root.Alive() || c.Owner.Alive() && !c.Returned || c.hasStrays() {
			continue
		}
		if c.Git != nil {
			found, sweepErr := c.Git.Sweep()
			findings = append(findings, found...)
			if sweepErr != nil {
				if failureMatters(c) {
					err = errors.Join(err, sweepErr)
				}
				continue
			}
		}
		_ = os.Remove(c.path)
	}
	return findings, err
}

// hasStrays says whether jobs have outlived a keeper that was killed.
func (c Command) hasStrays() bool {
	if c.Isolated {
		return false
	}
	strays, _ := proctree.Below(c.Root)
	return len(strays) > 0
}
