// Package running is the register of model commands that have not ended, kept
// on disk because any rulith process may start one and any other may have to
// end it: when a project is revoked, or isolation is turned on again.
//
// A command is entered before it runs, and only then is its access checked a
// last time. Whoever ends access does so first, and reads the register second.
// So no command slips between the two.
package running

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/runtime/gitguard"
)

const format = "rulith-command/1"

// Command is one entry. It holds no argument, since one may be a secret.
type Command struct {
	Format   string `json:"format"`
	Agent    string `json:"agent"`
	Project  string `json:"project,omitempty"`
	Program  string `json:"program"` // its name, without a folder
	Isolated bool   `json:"isolated"`
	// Owner is the process that waits for the command, and Root the one that
	// outlives all that the command starts.
	Owner proctree.Identity `json:"owner"`
	Root  proctree.Identity `json:"root"`
	// Returned marks a command that its owner is done with, and that left jobs or a failed sweep behind.
	Returned bool `json:"returned,omitempty"`
	// Worker is set where the entry stands for all that an unisolated Worker
	// starts by itself. End spares that process: stopping it is the supervisor's job.
	Worker proctree.Identity `json:"worker,omitzero"`
	// Git is the project's repository before the command, for whoever has to look after it.
	Git *gitguard.Guard `json:"git,omitempty"`

	path string
}

func folder(l folders.Layout) string { return filepath.Join(l.Run(), "commands") }

// Enter adds a command that this process is about to run.
func Enter(l folders.Layout, c Command) (Command, error) {
	var err error
	if c.Owner, err = proctree.Identify(os.Getpid()); err != nil {
		return c, err
	}
	if err := protect.MakeDir(folder(l)); err != nil {
		return c, err
	}
	c.Format, c.path = format, filepath.Join(folder(l), strconv.Itoa(os.Getpid())+"-"+rand.Text()+".json")
	return c, c.save()
}

// There is no sync: it would cost more than the sandbox, and no process survives a power cut.
func (c Command) save() error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	draft := c.path + ".new"
	if err = os.WriteFile(draft, text, 0o600); err == nil {
		err = errors.Join(os.Chmod(draft, 0o600), os.Rename(draft, c.path))
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// Leave is called by the owner when the command has returned. The entry stays
// for as long as a job of it does.
func (c Command) Leave() {
	if c.Isolated || !c.Root.Alive() {
		_ = os.Remove(c.path)
		return
	}
	_ = c.HandOver() // the earlier entry finds the jobs too
}

// HandOver is Leave after a sweep that failed. The entry stays, and every Tidy,
// the owner's too, repeats the sweep until it succeeds.
func (c Command) HandOver() error {
	c.Returned = true
	return c.save()
}

// List is the commands of which some process still runs.
func List(l folders.Layout) ([]Command, error) {
	all, err := read(l)
	var alive []Command
	for _, c := range all {
		if c.Root.Alive() {
			alive = append(alive, c)
		}
	}
	return alive, err
}

// Tidy does what owners could not, being killed or having failed: it sets aside
// what their commands planted in a repository, and drops their entries.
func Tidy(l folders.Layout) ([]gitguard.Finding, error) {
	return tidy(l, func(Command) bool { return true })
}

// TidyFor is Tidy before a command in project, which may be "". A sweep that
// fails is an error only if it is of that project, or one within or around it.
func TidyFor(l folders.Layout, project string) ([]gitguard.Finding, error) {
	return tidy(l, func(c Command) bool {
		return project != "" && (folders.Within(project, c.Git.Project) || folders.Within(c.Git.Project, project))
	})
}

func tidy(l folders.Layout, failureMatters func(Command) bool) ([]gitguard.Finding, error) {
	all, err := read(l)
	var findings []gitguard.Finding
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

func read(l folders.Layout) ([]Command, error) {
	entries, err := os.ReadDir(folder(l))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var commands []Command
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		c := Command{path: filepath.Join(folder(l), entry.Name())}
		text, readErr := os.ReadFile(c.path)
		switch {
		case errors.Is(readErr, fs.ErrNotExist):
		case readErr != nil:
			err = errors.Join(err, readErr)
		case json.Unmarshal(text, &c) != nil:
			// Only a power cut leaves half an entry.
			_ = os.Remove(c.path)
		case c.Format == format:
			commands = append(commands, c)
		}
	}
	return commands, err
}
