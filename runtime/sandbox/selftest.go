package sandbox

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
)

// SelfTest runs a real command against a decoy credential, and says why
// commands must be refused if that shows any fault.
func SelfTest(ctx context.Context, l folders.Layout, bwrap string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second,
		fault.New(fault.Refused, "the sandbox did not answer within 30 seconds").Hint("look for a network drive that hangs, then run `rulith doctor`"))
	defer cancel()

	p := PolicyFor(l, folders.DefaultAgent, settings.Isolation{}, os.Getenv)
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	c := probe(p)
	c.Dir, c.Stdout = p.ToolFolder, outputEnd
	process, err := Sandbox{Layout: l, Bwrap: bwrap}.Start(ctx, p, c)
	_ = outputEnd.Close()
	if err != nil {
		return fault.New(fault.Refused, "%w", err)
	}
	defer context.AfterFunc(ctx, process.Kill)()
	said, _ := io.ReadAll(io.LimitReader(output, 4096))
	process.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return judgeProbe(string(said), p.Decoy)
}

// probeDone ends the probe's output. Without it, a probe that never ran would pass.
const probeDone = "probe-done"

func judgeProbe(said, decoy string) error {
	_, deed, did := strings.Cut(said, "could ")
	deed, _, _ = strings.Cut(deed, "\n")
	switch {
	case strings.Contains(said, "rulith-decoy"):
		return notIsolated("a test command could read " + decoy)
	case did:
		return notIsolated("a test command could " + deed)
	case !strings.Contains(said, probeDone):
		return fault.New(fault.Refused, "commands are refused, because a test command could not work in the sandbox").Hint("%s", isolationFix)
	}
	return nil
}
