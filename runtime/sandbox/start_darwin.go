package sandbox

import (
	"context"
	"io"
	"os"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/removal"
)

const (
	// Never from the PATH. The system's integrity protection guards this one.
	sandboxExec  = "/usr/bin/sandbox-exec"
	isolationFix = "run Rulith outside any other sandbox, since macOS cannot nest them; if it is, report this with `rulith doctor --report`"

	// gate runs inside the sandbox. It starts the command only if the decoy is
	// out of reach, and says on descriptor 3 which it was.
	gate = `if { read -r line < "$1"; } 2>/dev/null; then printf d >&3; exit 126; fi; shift; printf r >&3; exec "$@" 3>&-`
)

// Gaps is what this system leaves open.
func (Sandbox) Gaps() []string {
	return []string{
		"a host's Unix socket that lies inside the project",
		"POSIX shared memory and semaphores of the same account",
		"a job that detaches itself within moments of its start may outlive its command, still isolated",
	}
}

func (Sandbox) start(ctx context.Context, policy Policy, c Command) (*Process, error) {
	program, err := findProgram(c)
	if err != nil {
		return nil, err
	}
	// A socket's path holds only 103 bytes, so this folder's must be short.
	temp, err := os.MkdirTemp("/private/tmp", "rulith")
	if err != nil {
		return nil, cannotStart(err)
	}
	p := &Process{release: func() { _ = removal.Tree(temp) }}
	if err := p.startBehindGate(ctx, policy, c, program, temp); err != nil {
		if p.tree != nil {
			p.Kill()
			p.tree.Wait()
		}
		p.release()
		return nil, err
	}
	return p, nil
}

func (p *Process) startBehindGate(ctx context.Context, policy Policy, c Command, program, temp string) error {
	verdict, verdictEnd, err := os.Pipe()
	if err != nil {
		return cannotStart(err)
	}
	defer verdict.Close()
	profile, parameters := seatbeltFor(policy, temp)
	args := []string{"-p", profile}
	for _, parameter := range parameters {
		args = append(args, "-D", parameter)
	}
	args = append(append(args, "--", "/bin/sh", "-pc", gate, "sh", policy.Decoy, program), c.Args[1:]...)
	var refused error
	admit := func(keeper proctree.Identity) error {
		if c.Admit != nil {
			refused = c.Admit(keeper)
		}
		return refused
	}
	p.tree, err = proctree.Start(proctree.Spec{
		Path: sandboxExec, Args: args, Dir: c.Dir, Env: setVariable(setVariable(c.Env, "TMPDIR", temp), "PWD", c.Dir),
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, Extra: []*os.File{verdictEnd}, Admit: admit,
	})
	_ = verdictEnd.Close()
	if refused != nil {
		return refused // with its own cause and fix
	}
	if err != nil {
		return cannotStart(err)
	}
	defer context.AfterFunc(ctx, func() { _ = verdict.Close() })()
	said := make([]byte, 1)
	_, _ = io.ReadFull(verdict, said)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case said[0] == 'r':
		return nil
	case said[0] == 'd':
		return notIsolated("it can read " + policy.Decoy)
	}
	return fault.New(fault.Refused, "commands cannot be isolated, because %s could not set up the sandbox", sandboxExec).Hint(isolationFix)
}
