package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/sandbox/inside"
)

var errMoved = errors.New("it was moved or replaced by a link")

// mountAttempts bounds how often a sandbox is planned for one command. Any program
// may remove a socket or a secret between the look at the disk and bwrap's mount on it.
const mountAttempts = 5

// mountError is bwrap's failure to cover a path. The command has not run.
type mountError struct{ error }

func (e mountError) Unwrap() error { return e.error }

func (s Sandbox) start(ctx context.Context, policy Policy, c Command) (*Process, error) {
	bwrap, err := s.locate(policy)
	if err != nil {
		return nil, err
	}
	if len(c.Args) == 0 || strings.ContainsRune(strings.Join(slices.Concat(c.Args, c.Env), c.Dir), 0) || strings.ContainsRune(c.Dir, 0) {
		return nil, fault.New(fault.Usage, "the command is empty, or holds a NUL character")
	}
	for attempt := 1; ; attempt++ {
		p, err := s.attempt(ctx, bwrap, policy, c)
		if _, stale := errors.AsType[mountError](err); !stale || attempt == mountAttempts {
			return p, err
		}
	}
}

// attempt builds the sandbox from a fresh look at the disk.
func (s Sandbox) attempt(ctx context.Context, bwrap string, policy Policy, c Command) (*Process, error) {
	h, err := s.survey()
	if err != nil {
		return nil, cannotStart(err)
	}
	mounts := planMounts(policy, h)
	plan, err := s.plan(policy, h.table, mounts, c)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Refused, "a path was removed while the sandbox was being set up: %w", err).Hint("run the command again")
	} else if err != nil {
		return nil, cannotStart(err)
	}
	p, err := spawn(bwrap, mounts, policy.NoNetwork, c)
	if err != nil {
		return nil, cannotStart(err)
	}

	stop := context.AfterFunc(ctx, func() {
		_ = p.info.SetDeadline(time.Now())
		_ = p.socket.SetDeadline(time.Now())
	})
	err = p.release(plan, c)
	if stop() && err == nil {
		return p, nil
	}
	if errors.Is(err, errSilent) && ctx.Err() == nil {
		said := p.lastWords()
		err = explainBwrap(bwrap, said, appArmorRestricts())
		if slices.ContainsFunc(mounts, func(m mount) bool { return !m.fromHost() && strings.Contains(said, m.path+": ") }) {
			err = mountError{err}
		}
		return nil, err
	}
	p.abandon()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, err
}

func (s Sandbox) plan(policy Policy, table mountTable, mounts []mount, c Command) (inside.Plan, error) {
	env := dropVariables(c.Env, "XDG_RUNTIME_DIR", "TMP", "TEMP", "GOTMPDIR")
	plan := inside.Plan{
		Args:     c.Args,
		Env:      setVariable(setVariable(env, "TMPDIR", "/tmp"), "PWD", c.Dir),
		Dir:      c.Dir,
		Decoy:    policy.Decoy,
		Landlock: s.landlock(),
		Writable: []string{"/dev", "/proc"},
	}
	plan.Secrets, plan.Screened = screen(policy, table)
	for _, m := range mounts {
		switch m.how {
		case write, scratch:
			plan.Writable = append(plan.Writable, m.path)
		case show:
			plan.Readable = append(plan.Readable, m.path)
		}
		if !m.fromHost() || strings.HasPrefix(m.path, "/run/") && m.how == show {
			continue
		}
		id, err := fileID(m.path)
		if err != nil {
			return plan, err
		}
		plan.Mounts, plan.FileIDs = append(plan.Mounts, m.path), append(plan.FileIDs, id)
	}
	return plan, nil
}

// errSilent says that the sandbox ended before its first process could speak.
var errSilent = errors.New("the sandbox ended")

// release lets the command run, once its owner has admitted it.
func (p *Process) release(plan inside.Plan, c Command) error {
	if p.identify() != nil {
		return errSilent
	}
	if c.Admit != nil {
		if err := c.Admit(p.first); err != nil {
			return err
		}
	}
	if _, err := p.socket.Write(plan.Encode()); err != nil {
		return errSilent
	}
	// One byte only: a short command's end may follow at once.
	var outcome [1]byte
	if n, _ := p.socket.Read(outcome[:]); n == 0 {
		return errSilent
	}
	if inside.Outcome(outcome[0]) == inside.Running {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(p.socket, 8192))
	return explainOutcome(inside.Outcome(outcome[0]), string(text), c)
}

// lastWords is abandon for a bwrap that is failing by itself, and may not have said why yet.
func (p *Process) lastWords() string {
	_ = p.socket.Close()
	for range 100 {
		if info, err := p.complaints.Stat(); err != nil || info.Size() > 0 && !p.first.Alive() {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	return p.abandon()
}

func explainOutcome(outcome inside.Outcome, text string, c Command) error {
	switch outcome {
	case inside.NotFound:
		return programNotFound(c.Args[0])
	case inside.CannotRun:
		return fault.New(fault.Refused, "%s cannot be run: %s", c.Args[0], text).
			Hint("check that it is executable, and that the program on its #! line exists")
	case inside.NoFolder:
		return fault.New(fault.Refused, "the folder %s cannot be entered in the sandbox: %s", c.Dir, text).
			Hint("run the command from a folder of the project that is not hidden")
	case inside.DecoyVisible:
		return notIsolated(text)
	case inside.Moved:
		return fault.New(fault.Refused, "%s was replaced while the sandbox was being set up", text).Hint("run the command again")
	}
	return fault.New(fault.Refused, "the kernel has Landlock, but did not apply it: %s", text).Hint("run `rulith doctor`")
}
