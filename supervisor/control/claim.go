package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/filelock"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
)

const traceFormat = "rulith-supervisor/1"

// trace is what the last supervisor left on disk. Only the lock's holder writes it.
type trace struct {
	Format  string            `json:"format"`
	Process proctree.Identity `json:"process"`
	EndedAt time.Time         `json:"endedAt,omitzero"`
	Failure *fault.Error      `json:"failure,omitempty"`
}

func lockPath(l folders.Layout) string  { return filepath.Join(l.Run(), "supervisor.lock") }
func tracePath(l folders.Layout) string { return filepath.Join(l.Run(), "supervisor.json") }

// Claim is the right to be a home's one supervisor.
type Claim struct {
	layout folders.Layout
	lock   *filelock.Lock
	trace  trace
}

// Take claims the home for this process. The folder l.Run() must exist.
func Take(ctx context.Context, l folders.Layout) (*Claim, error) {
	// Held takes the lock for an instant, so one refusal proves nothing.
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	lock, err := filelock.Wait(ctx, lockPath(l))
	if errors.Is(err, filelock.ErrHeld) {
		first, _ := readTrace(l)
		return nil, fault.New(fault.Failed, "a supervisor is already running for %s (pid %d)", l.Home, first.Process.PID).
			Hint("run `rulith status` to see it, or `rulith service stop` to stop it")
	}
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot take the supervisor's lock: %w", err)
	}
	self, err := proctree.Identify(os.Getpid())
	if err != nil {
		lock.Release()
		return nil, err
	}
	c := &Claim{layout: l, lock: lock, trace: trace{Format: traceFormat, Process: self}}
	atomicfile.Sweep(tracePath(l))
	c.write()
	return c, nil
}

// Release leaves word of how this supervisor ended, nil for a clean stop, and lets the next one in.
func (c *Claim) Release(failure error) {
	c.trace.EndedAt = time.Now()
	if failure != nil {
		c.trace.Failure = fault.From(failure)
	}
	c.write()
	c.lock.Release()
}

// write never fails the supervisor: a full disk is no reason to leave the roles down.
func (c *Claim) write() {
	data, err := json.Marshal(c.trace)
	if err != nil || atomicfile.Write(tracePath(c.layout), data, 0o600) != nil {
		// No word is better than an earlier supervisor's.
		_ = os.Remove(tracePath(c.layout))
	}
}

// Held says whether a supervisor holds this home. It creates and changes
// nothing, so root may ask it of another account's home.
func Held(l folders.Layout) bool {
	if !isFile(lockPath(l)) {
		return false
	}
	lock := flock.New(lockPath(l), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// readTrace returns the zero trace if no supervisor has left one.
func readTrace(l folders.Layout) (trace, error) {
	path := tracePath(l)
	if !isFile(path) {
		return trace{}, nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return trace{}, nil
	}
	if err != nil {
		return trace{}, err
	}
	defer file.Close()
	var t trace
	if err := json.NewDecoder(io.LimitReader(file, maxReplyBytes)).Decode(&t); err != nil {
		return trace{}, fault.New(fault.Failed, "%s is damaged: %w", path, err)
	}
	if t.Format != traceFormat {
		return trace{}, fault.New(fault.Failed, "%s has the format %.40q, and this rulith reads only %s", path, t.Format, traceFormat)
	}
	return t, nil
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}
