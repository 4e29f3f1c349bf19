package worker

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/cmdline"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/runtime/command"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = time.Hour
	// maxOutput is what is kept of each stream, so that an answer fits a model's context.
	maxOutput = 32 << 10
)

type commandArguments struct {
	Command string          `json:"command"`
	Project string          `json:"project"`
	Timeout json.RawMessage `json:"timeout"`
}

// commandResult repeats all that the text says, since some clients show a model only this.
type commandResult struct {
	ExitCode  int      `json:"exitCode"`
	Stdout    string   `json:"stdout"`
	Stderr    string   `json:"stderr"`
	Truncated bool     `json:"truncated"`
	TimedOut  bool     `json:"timedOut"`
	Isolated  bool     `json:"isolated"`
	Project   string   `json:"project"`
	SetAside  []string `json:"setAside,omitempty"`
	Error     string   `json:"error,omitempty"`
}

func (w *worker) commandTool() tool {
	return tool{run: w.runCommand, Tool: &mcp.Tool{
		Name:  "run_command",
		Title: "Run a command",
		Description: "Run a shell line in an open project, in a sandbox that can write the project and cannot read credentials. " +
			"It gets no input, and its background jobs end with it. Long output keeps its head and tail.",
		InputSchema: json.RawMessage(`{"type":"object","required":["command"],"additionalProperties":false,"properties":{` +
			`"command":{"type":"string","description":"A line for ` + shell(runtime.GOOS, "")[0] + `."},` + projectSchema + `,` +
			`"timeout":{"anyOf":[{"type":"number"},{"type":"string"}],"description":"Seconds, or a duration such as \"5m\". By default 120 seconds, at most an hour."}}}`),
	}}
}

func (w *worker) runCommand(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	args, err := decode[commandArguments](c)
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(args.Command) == "":
		return nil, c.misused(`"command" is missing or empty`)
	case strings.ContainsRune(args.Command, 0):
		return nil, c.misused(`"command" holds a NUL character`)
	case len(args.Command) > maxLine(runtime.GOOS):
		return nil, fault.New(fault.Usage, `"command" is longer than %d KiB`, maxLine(runtime.GOOS)>>10).Hint("write it to a file, and run that")
	case runtime.GOOS == "windows" && strings.Contains(strings.TrimSpace(args.Command), "\n"):
		return nil, fault.New(fault.Usage, `"command" has several lines, and cmd.exe would run only the first`).
			Hint("join them with &&, or write them to a .cmd file and run that")
	}
	r := command.Request{Args: shell(runtime.GOOS, args.Command)}
	if r.Timeout, err = parseTimeout(args.Timeout); err != nil {
		return nil, err
	}
	if r.Dir, err = w.place(c, args.Project); err != nil {
		return nil, err
	}
	stdout, stderr := &excerpt{limit: maxOutput}, &excerpt{limit: maxOutput}
	ran, err := w.execute(ctx, c, r, stdout, stderr)
	if ran == nil {
		return nil, err
	}

	report := commandResult{
		ExitCode: ran.Code, Stdout: stdout.String(), Stderr: stderr.String(), Truncated: stdout.truncated() || stderr.truncated(),
		TimedOut: errors.Is(err, command.ErrTimeout), Isolated: ran.Isolated, Project: c.project, SetAside: c.warnings(),
	}
	if report.TimedOut {
		err = fault.From(err).Hint(`give a longer "timeout", of at most an hour`)
	}
	if err == nil && ran.Code != 0 {
		err = fault.New(fault.Failed, "the command failed with exit code %d", ran.Code)
	}
	text := streams(report.Stdout, report.Stderr)
	if err != nil {
		report.Error = w.explain(err)
	} else {
		text += "[exit code 0]"
	}
	result := &mcp.CallToolResult{}
	if text != "" {
		result = textResult(text)
	}
	result.StructuredContent = report
	return result, err
}

// streams shows both outputs as whole lines, with stderr marked.
func streams(stdout, stderr string) string {
	if stderr != "" {
		stderr = "[stderr]\n" + stderr
	}
	return endLine(stdout) + endLine(stderr)
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func shell(goos, line string) []string {
	if goos == "windows" {
		return cmdline.Shell(line)
	}
	return []string{"/bin/sh", "-c", line}
}

// maxLine leaves room for the shell's own words: cmd.exe reads 8191 characters in all.
func maxLine(goos string) int {
	if goos == "windows" {
		return 7 << 10
	}
	return maxArgument
}

// parseTimeout reads 90, "90" or "1m30s".
func parseTimeout(raw json.RawMessage) (time.Duration, error) {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	if text = strings.TrimSpace(text); text == "" {
		return defaultTimeout, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil {
		d, _ := time.ParseDuration(text) // 0 if it is none, which is refused below
		seconds = d.Seconds()
	}
	if seconds >= time.Millisecond.Seconds() && seconds <= maxTimeout.Seconds() {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, fault.New(fault.Usage, `"timeout" cannot be %.40s`, raw).
		Hint(`give seconds, from 0.001 to %.0f, or a duration such as "5m"`, maxTimeout.Seconds())
}
