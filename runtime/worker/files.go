package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/runtime/command"
	"github.com/rulith-dev/rulith/runtime/workspace"
)

const (
	workspaceVar = "RULITH_WORKSPACE_TOOLS"
	pathSchema   = `"path":{"type":"string","description":"Absolute, or relative to the folder in which run_command would start."},` + projectSchema
)

// fileTools is those that the settings allow. By default that is all of them,
// since they can do nothing that run_command cannot.
func (w *worker) fileTools() ([]tool, error) {
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	reading := []tool{{run: w.readFile, Tool: &mcp.Tool{
		Name: "read_file", Title: "Read a file", Annotations: readOnly,
		Description: "Read a text file in an open project. A long one comes in parts.",
		InputSchema: json.RawMessage(`{"type":"object","required":["path"],"additionalProperties":false,"properties":{` + pathSchema + `,` +
			`"offset":{"type":"integer","minimum":0,"description":"The byte at which to start."},` +
			`"limit":{"type":"integer","minimum":0,"description":"The most bytes to read."}}}`),
	}}, {run: w.listFiles, Tool: &mcp.Tool{
		Name: "list_files", Title: "List a folder", Annotations: readOnly,
		Description: "List one folder of an open project. A folder's name ends in /, and a link's in @.",
		InputSchema: json.RawMessage(`{"type":"object","additionalProperties":false,"properties":{` + pathSchema + `}}`),
	}}}
	writing := tool{run: w.writeFile, Tool: &mcp.Tool{
		Name: "write_file", Title: "Write a file", Annotations: &mcp.ToolAnnotations{IdempotentHint: true, OpenWorldHint: new(false)},
		Description: "Make or replace a file in an open project, with any folders that it needs.",
		InputSchema: json.RawMessage(`{"type":"object","required":["path","content"],"additionalProperties":false,"properties":{` + pathSchema + `,` +
			`"content":{"type":"string","description":"The whole text of the file."}}}`),
	}}

	switch mode := w.getenv(workspaceVar); strings.ToLower(strings.TrimSpace(mode)) {
	case "off":
		return nil, nil
	case "read":
		return reading, nil
	case "read-write", "":
		return append(reading, writing), nil
	default:
		return nil, fault.New(fault.Usage, "%s is %q, and must be off, read or read-write", workspaceVar, mode).
			Hint("run %s", w.configHint(workspaceVar, "read-write"))
	}
}

type fileArguments struct {
	Path    string `json:"path"`
	Project string `json:"project"`
}

// inProject calls use with the project that the arguments mean, and the path as that project takes it.
func (w *worker) inProject(ctx context.Context, c *call, args fileArguments, use func(workspace.Project, string) (string, error)) (*mcp.CallToolResult, error) {
	done, err := w.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	if args.Project == "" && filepath.IsAbs(args.Path) {
		args.Project = w.projectHolding(args.Path)
	}
	dir, err := w.place(c, args.Project)
	if err != nil {
		return nil, err
	}
	access, err := command.Authorize(w.layout, w.agent, c.project)
	if err != nil {
		return nil, err
	}
	c.setAside = access.SetAside
	// Not Join, which would take ".." back across a link without looking.
	if below, _ := filepath.Rel(c.project, dir); below != "." && !filepath.IsAbs(args.Path) {
		args.Path = below + string(filepath.Separator) + args.Path
	}
	text, err := use(workspace.Project{Root: c.project, Policy: access.Policy}, args.Path)
	if err != nil {
		return nil, err
	}
	return textResult(text), nil
}

func (w *worker) readFile(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	args, err := decode[struct {
		fileArguments
		Offset int64 `json:"offset"`
		Limit  int64 `json:"limit"`
	}](c)
	switch {
	case err != nil:
		return nil, err
	case args.Path == "":
		return nil, c.misused(`"path" is missing or empty`)
	case args.Offset < 0 || args.Limit < 0:
		return nil, c.misused(`"offset" and "limit" cannot be negative`)
	}
	return w.inProject(ctx, c, args.fileArguments, func(p workspace.Project, path string) (string, error) {
		content, err := p.Read(path, args.Offset, args.Limit)
		if content.Truncated && !content.Binary {
			content.Text += fmt.Sprintf("\n[the file has %d bytes; read on with \"offset\": %d]", content.Size, content.Next)
		}
		return content.Text, err
	})
}

func (w *worker) writeFile(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	args, err := decode[struct {
		fileArguments
		Content *string `json:"content"`
	}](c)
	switch {
	case err != nil:
		return nil, err
	case args.Path == "":
		return nil, c.misused(`"path" is missing or empty`)
	case args.Content == nil:
		return nil, c.misused(`"content" is missing`)
	}
	return w.inProject(ctx, c, args.fileArguments, func(p workspace.Project, path string) (string, error) {
		return fmt.Sprintf("wrote %d bytes to %s", len(*args.Content), args.Path), p.Write(path, []byte(*args.Content))
	})
}

func (w *worker) listFiles(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	args, err := decode[fileArguments](c)
	if err != nil {
		return nil, err
	}
	return w.inProject(ctx, c, args, func(p workspace.Project, path string) (string, error) {
		listing, err := p.List(path)
		return describe(listing), err
	})
}

func describe(listing workspace.Listing) string {
	if len(listing.Entries) == 0 {
		return "[the folder is empty]"
	}
	var text strings.Builder
	for _, entry := range listing.Entries {
		text.WriteString(printable.Line(entry.Name))
		switch entry.Kind {
		case "folder":
			text.WriteString("/")
		case "link":
			text.WriteString("@")
		case "file":
			fmt.Fprintf(&text, "\t%d bytes", entry.Size)
		}
		text.WriteString("\n")
	}
	if listing.Truncated {
		fmt.Fprintf(&text, "[only the first %d entries]\n", workspace.MaxEntries)
	}
	return text.String()
}
