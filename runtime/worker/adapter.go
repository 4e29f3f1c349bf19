package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/command"
	"github.com/rulith-dev/rulith/runtime/worker/toolmanifest"
)

// maxResult is the most that an Adapter may print. Half a result would be a wrong one, so more is a failure.
const maxResult = 1 << 20

var errResultTooLong = errors.New("it printed more than 1 MiB")

// addAdapters serves the Tool Manifest's run Tools, and names the others.
func (w *worker) addAdapters(manifest toolmanifest.Manifest) error {
	for _, t := range manifest.Tools {
		if slices.ContainsFunc(w.tools, func(other tool) bool { return other.Name == t.Name }) {
			return fault.New(fault.Usage, "%s: Tool %q would be listed as %s, which another Tool is", w.layout.ToolManifest(w.agent), t.ID, t.Name).
				Hint("give it another id")
		}
		w.tools = append(w.tools, tool{
			Tool: &mcp.Tool{Name: t.Name, Title: t.ID, Description: t.Description, InputSchema: t.InputSchema},
			id:   t.ID,
			run:  func(ctx context.Context, c *call) (*mcp.CallToolResult, error) { return w.runAdapter(ctx, c, t) },
		})
	}
	if len(manifest.NotServed) > 0 {
		w.say("these Tools need Rulith Cloud, and are not served: %s", strings.Join(manifest.NotServed, ", "))
	}
	return nil
}

func (w *worker) runAdapter(ctx context.Context, c *call, t toolmanifest.Tool) (*mcp.CallToolResult, error) {
	r := command.Request{Pass: t.Pass, Timeout: t.Timeout}
	var err error
	if r.Args, err = w.adapterArgs(c, t); err != nil {
		return nil, err
	}
	if r.Dir, err = w.place(c, ""); err != nil && !errors.Is(err, errNoProject) {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout := &bounded{overflow: func() { cancel(errResultTooLong) }}
	stderr := &excerpt{limit: maxOutput}
	ran, err := w.execute(ctx, c, r, stdout, stderr)
	switch {
	case ran == nil:
		return nil, err
	case stdout.full:
		return nil, fault.New(fault.Failed, "%s failed: %w", t.ID, errResultTooLong).Hint("have it write a file, and print the path")
	case err == nil && ran.Code == 0:
		return textResult(validText(string(stdout.data))), nil
	case err == nil:
		err = fault.New(fault.Failed, "%s failed with exit code %d", t.ID, ran.Code)
	}
	printed := &excerpt{limit: maxOutput}
	_, _ = printed.Write(stdout.data)
	// A crash may print the very variables that the Tool was trusted with.
	if text := w.secrets.Clear(streams(printed.String(), stderr.String())); text != "" {
		return textResult(text), err
	}
	return nil, err
}

// adapterArgs is the Adapter's program and its one argument. No shell reads them.
func (w *worker) adapterArgs(c *call, t toolmanifest.Tool) ([]string, error) {
	raw, err := c.arguments()
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil {
		return nil, c.misused("the arguments are not JSON: %v", err)
	}
	if limit := maxArguments(runtime.GOOS, t.Entry); compact.Len() > limit {
		return nil, fault.New(fault.Usage, "the arguments are longer than %d KiB", limit>>10).Hint("put the data in a file, and pass its path")
	}
	if err := t.Check(compact.Bytes()); err != nil {
		return nil, c.misused("%v", err)
	}
	entry, err := t.Resolve(w.layout.Adapters(w.agent))
	if err != nil {
		return nil, err
	}
	if ext := strings.ToLower(filepath.Ext(t.Entry)); ext != ".mjs" && ext != ".js" {
		return []string{entry, compact.String()}, nil
	}
	node, err := w.node(t)
	return []string{node, entry, compact.String()}, err
}

// maxArguments allows for Windows' short command lines, in which each quote of the JSON takes two characters.
func maxArguments(goos, entry string) int {
	switch ext := strings.ToLower(filepath.Ext(entry)); {
	case goos != "windows":
		return maxArgument
	case ext == ".cmd", ext == ".bat":
		return 3 << 10
	}
	return 15 << 10
}

// node is the one recorded at install, or else the PATH's.
func (w *worker) node(t toolmanifest.Tool) (string, error) {
	record, err := installed.Load(w.layout)
	if err != nil {
		return "", err
	}
	const fix = "install Node, then run `rulith install --node PATH`"
	node, err := exec.LookPath(record.Node)
	if err != nil {
		node, err = exec.LookPath("node")
	}
	if err != nil {
		return "", fault.New(fault.NotFound, "%s needs Node to run %s, and there is none, recorded or on the Worker's PATH", t.ID, t.Entry).Hint(fix)
	}
	// A planted Node would be given the Tool's env.pass.
	if grant.CommandsCanWrite(w.layout, node) {
		return "", fault.New(fault.Refused, "refused: the Node at %s lies where commands can write", node).Hint(fix)
	}
	return node, nil
}

// bounded keeps up to maxResult bytes, and calls overflow if more come.
type bounded struct {
	data     []byte
	full     bool
	overflow func()
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.full = b.full || len(b.data)+len(p) > maxResult; b.full {
		b.overflow()
	} else {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}
