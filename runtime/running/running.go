// Package running is the register of model commands that have not ended, kept
// on disk because any rulith process may start one and any other may have to
// end it: when a project is revoked, or isolation is turned on again.
//
// A command is entered before it runs, and only then is its access checked a
// last time. Whoever ends access does so first, and reads the register second.
// So no command slips between the two. Nor does one whose entry cannot be read:
// that is an error for every reader, beside the entries that can.
package running

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rulith-dev/rulith/internal/fault"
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
		c, readErr := readEntry(filepath.Join(folder(l), entry.Name()))
		if readErr == nil {
			commands = append(commands, c)
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	return commands, err
}

// readEntry is fs.ErrNotExist for a command that has left the register.
func readEntry(path string) (Command, error) {
	c := Command{path: path}
	text, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	// A newer format may not fit Command, yet still gives its name.
	err = json.Unmarshal(text, &c)
	if _, torn := errors.AsType[*json.SyntaxError](err); torn {
		// Only a power cut leaves half an entry, and no command has outlived that.
		_ = os.Remove(path)
		return c, fs.ErrNotExist
	}
	if c.Format != format {
		err = fmt.Errorf("it has the format %.40q, and this rulith reads %q", c.Format, format)
	}
	if err != nil {
		return c, fault.New(fault.Failed, "a command that may still be running cannot be looked after, because its entry %s cannot be read: %w", path, err).
			Hint("use the newer rulith that started it; or restart the computer, check the project's git hooks and config, and delete that file")
	}
	return c, nil
}
