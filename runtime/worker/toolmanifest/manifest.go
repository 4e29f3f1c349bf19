// Package toolmanifest reads worker-tools.json, in which an owner gives a Worker
// Tools of their own.
//
// A file is accepted whole or not at all, and each fault names its Tool and its
// field. Keys that only Rulith Cloud reads are passed over, so one file serves
// both Workers. No entry leads out of the Worker root.
package toolmanifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/jsondoc"
)

const (
	// Format is the version that this program reads.
	Format = "rulith-worker-tools/1"
	// MaxTools is the most that one file may hold.
	MaxTools = 128
	// DefaultTimeout is that of a Tool that sets none.
	DefaultTimeout = time.Minute

	maxTimeout = 24 * time.Hour
	maxBytes   = 1 << 20
)

// Tool is a program under the Worker root that a model may call.
type Tool struct {
	ID          string // as the file has it, such as acme.total@1
	Name        string // legal for MCP and both model APIs, such as acme_total_1
	Description string
	Entry       string   // relative to the Worker root, with forward slashes
	Pass        []string // the variables that it gets; nil for all that the deny-list leaves
	Timeout     time.Duration
	InputSchema json.RawMessage
}

// Manifest is a file's Tools, in its order.
type Manifest struct {
	Tools     []Tool
	NotServed []string // "id (adapter)" of each Tool that depends on Rulith Cloud
}

// Load reads the file at path. A missing one holds no Tools; every fault is exit 2.
func Load(path string) (Manifest, error) {
	doc, err := jsondoc.Read(path, maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, nil
	}
	if err != nil {
		return Manifest{}, err
	}
	return parse(doc)
}

func parse(doc *jsondoc.Document) (Manifest, error) {
	if checkFormat(doc); doc.Err() != nil {
		return Manifest{}, doc.Err()
	}
	tools := doc.Typed(doc.Root, "tools", jsondoc.Object)
	if doc.Field(doc.Root, "tools") == nil {
		doc.Complain(doc.Root, `tools is missing; write "tools": {} for none`)
	}
	if n := len(tools.Entries()); n > MaxTools {
		doc.Complain(tools, "tools holds %d Tools, and the limit is %d", n, MaxTools)
		return Manifest{}, doc.Err()
	}
	var m Manifest
	for _, member := range tools.Entries() {
		d := definition{doc, member.Key, member.Value}
		switch adapter := d.adapter(); adapter {
		case "":
		case "run":
			m.Tools = append(m.Tools, d.tool())
		default:
			m.NotServed = append(m.NotServed, fmt.Sprintf("%s (%s)", d.id, adapter))
		}
	}
	if err := doc.Err(); err != nil {
		return Manifest{}, err
	}
	name(m.Tools)
	return m, nil
}

func checkFormat(doc *jsondoc.Document) {
	switch v := doc.Field(doc.Root, "format"); {
	case v == nil:
		doc.Complain(doc.Root, "format is missing; it must be %q", Format)
	case strings.EqualFold(strings.TrimSpace(v.Text), Format):
	default:
		if n, err := strconv.Atoi(strings.TrimPrefix(v.Text, "rulith-worker-tools/")); err == nil && n > 1 {
			doc.Complain(v, "format %d is newer than this rulith, which reads %q; upgrade rulith", n, Format)
		} else {
			doc.Complain(v, "format must be %q", Format)
		}
	}
}

// definition is one member of "tools".
type definition struct {
	doc  *jsondoc.Document
	id   string
	body *jsondoc.Value
}

// label names a field in a message. Document.Field looks up what follows the last dot.
func (d definition) label(field string) string { return "tools." + d.id + "." + field }

// complain notes a fault in a field of the Tool itself, present or not.
func (d definition) complain(field, cause string) {
	at := d.body.Exactly(d.body.Spelling(field))
	if at == nil {
		at = d.body
	}
	d.doc.Complain(at, "%s %s", d.label(field), cause)
}

// adapter is "" for a definition that is too faulty to read further.
func (d definition) adapter() string {
	if !validID(d.id) {
		d.doc.Complain(d.body, "the Tool id %.40q must be 1 to %d characters with no spaces, such as acme.total@1", d.id, maxID)
		return ""
	}
	if d.body.Kind != jsondoc.Object {
		d.doc.Complain(d.body, "tools.%s must be an object, not %s", d.id, d.body.Kind)
		return ""
	}
	known := []string{"run", "http", "db-query", "db-exec-fenced", "mcp", "workspace"}
	if v := d.doc.Field(d.body, d.label("adapter")); v != nil {
		if adapter := strings.ToLower(strings.TrimSpace(v.Text)); slices.Contains(known, adapter) {
			return adapter
		}
	}
	d.complain("adapter", "must be one of "+strings.Join(known, ", "))
	return ""
}

func (d definition) tool() Tool {
	t := Tool{ID: d.id, Entry: d.entry(), Pass: d.pass(), Timeout: d.timeout(), InputSchema: d.inputSchema()}
	if t.Description = d.doc.String(d.body, d.label("description")); t.Description == "" {
		t.Description = "Runs the Tool " + d.id + "."
	}
	return t
}

// pass is strict, because a misspelt list would give the Tool more than its owner meant.
func (d definition) pass() []string {
	env := d.doc.Typed(d.body, d.label("env"), jsondoc.Object)
	for _, m := range env.Entries() {
		if !strings.EqualFold(m.Key, "pass") {
			d.doc.Complain(m.Value, `%s may hold only "pass", a list of variable names`, d.label("env"))
		}
	}
	names := d.doc.Strings(env, d.label("env.pass"))
	for i, name := range names {
		if names[i] = strings.TrimSpace(name); names[i] == "" || strings.ContainsAny(names[i], "=*, \t\n") {
			d.doc.Complain(env, "entry %d of %s must be one variable's name, with no value or pattern", i+1, d.label("env.pass"))
		}
	}
	return names
}

func (d definition) timeout() time.Duration {
	v := d.doc.Field(d.body, d.label("timeout"))
	if v == nil {
		return DefaultTimeout
	}
	text := strings.TrimSpace(v.Text)
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 || timeout > maxTimeout {
		d.complain("timeout", `must be a number of seconds or a time such as "5m", above zero and at most 24 hours`)
	}
	return timeout
}
