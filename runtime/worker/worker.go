// Package worker is the built-in Worker: it serves an Agent's Tools over MCP,
// on a socket in the credential folder and on no network address.
//
// It remembers no permission. Every call asks package command what the Agent
// may do at that moment, so a revoked project or a loosened folder holds at
// once. A call that fails says why and how to mend it, and is audited.
package worker

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/redact"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/child"
	"github.com/rulith-dev/rulith/runtime/worker/audit"
	"github.com/rulith-dev/rulith/runtime/worker/toolmanifest"
)

const (
	// maxCalls run side by side; the rest wait their turn.
	maxCalls = 64
	// drainTime is what running calls get at a stop, well within the supervisor's patience.
	drainTime = 20 * time.Second
)

// worker is one Agent's Tools, and what their calls share.
type worker struct {
	layout         folders.Layout
	agent, version string
	env            []string
	stderr         io.Writer
	drainTime      time.Duration

	secrets *redact.Secrets
	audit   *audit.Log
	tools   []tool
	turns   chan struct{}
}

// tool is a Tool as clients see it, and what a call of it does.
type tool struct {
	*mcp.Tool
	id  string // the Tool Manifest's name for it, if it has one
	run func(context.Context, *call) (*mcp.CallToolResult, error)
}

// Serve is the whole role. It returns once the supervisor has asked it to stop
// and running calls have ended. Bad settings or a bad Tool Manifest are exit 2.
func Serve(ctx context.Context, l folders.Layout, agent, version string) error {
	host, err := child.Connect()
	if err != nil {
		return fault.New(fault.Usage, "%w", err).Hint("run `rulith service start`")
	}
	if err := hideMemory(); err != nil {
		return fault.New(fault.Unprotected, "cannot close the Worker's memory to other processes: %w", err).
			Hint("allow the prctl system call in this container's or service's filter")
	}
	w := &worker{layout: l, agent: agent, version: version, env: os.Environ(), stderr: os.Stderr, drainTime: drainTime}
	if err := w.load(); err != nil {
		return w.lastWords(err)
	}
	if err := protect.MakeDir(l.Run()); err != nil {
		return err
	}
	listener, err := localsock.Listen(l.WorkerSocket(agent))
	if err != nil {
		return w.lastWords(fault.New(fault.Failed, "cannot open the Worker's socket: %w", err))
	}
	defer listener.Close()
	if ctx, err = host.Ready(ctx, child.WorkerReady); err != nil {
		return err
	}
	w.serve(ctx, listener)
	return nil
}

// load reads what holds until the supervisor starts the Worker again.
func (w *worker) load() error {
	w.secrets, w.turns = &redact.Secrets{}, make(chan struct{}, maxCalls)
	s, err := settings.Load(w.layout.Settings(w.agent))
	if err != nil {
		return err
	}
	w.secrets.Add(s.Secrets()...)
	w.secrets.AddFrom(w.env)

	files, err := w.fileTools()
	if err != nil {
		return err
	}
	web, err := w.webTool()
	if err != nil {
		return err
	}
	w.tools = append([]tool{w.commandTool(), web}, files...)
	manifest, err := toolmanifest.Load(w.layout.ToolManifest(w.agent))
	if err != nil {
		return err
	}
	if err := w.addAdapters(manifest); err != nil {
		return err
	}
	w.audit, err = audit.Open(w.layout, w.agent, w.secrets)
	return err
}

func (w *worker) getenv(name string) string {
	for _, entry := range w.env {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
