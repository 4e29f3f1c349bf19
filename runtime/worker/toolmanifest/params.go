package toolmanifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/jsondoc"
)

type objectSchema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
	// Open admits arguments that Properties does not name.
	Open bool `json:"additionalProperties"`
}

type property struct {
	Type string `json:"type,omitempty"`
	// Items admits anything. OpenAI refuses an array's schema without it.
	Items *struct{} `json:"items,omitempty"`
}

// inputSchema turns {"path": "string", "offset": "number?"} into JSON Schema.
// A Tool without params takes any object.
func (d definition) inputSchema() json.RawMessage {
	params := d.doc.Typed(d.body, d.label("params"), jsondoc.Object)
	schema := objectSchema{Type: "object", Properties: map[string]property{}, Open: params == nil}
	for _, m := range params.Entries() {
		kind, optional := strings.CutSuffix(strings.ToLower(strings.TrimSpace(m.Value.Text)), "?")
		switch kind {
		case "string", "number", "integer", "boolean", "object":
			schema.Properties[m.Key] = property{Type: kind}
		case "array":
			schema.Properties[m.Key] = property{Type: kind, Items: &struct{}{}}
		case "json":
			schema.Properties[m.Key] = property{}
		default:
			d.doc.Complain(m.Value, `%s must be "string", "number", "integer", "boolean", "object", "array" or "json", with ? at the end if it is optional`,
				d.label("params."+m.Key))
		}
		if !optional {
			schema.Required = append(schema.Required, m.Key)
		}
	}
	text, _ := json.Marshal(schema) // strings and booleans cannot fail
	return text
}

// Check says how a call's arguments, a JSON object, depart from the Tool's params.
// It quotes no value, since one may be a secret.
func (t Tool) Check(arguments []byte) error {
	var schema objectSchema
	if err := json.Unmarshal(t.InputSchema, &schema); err != nil || schema.Open {
		return err
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &given); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		want, known := schema.Properties[name]
		if !known {
			return fmt.Errorf("there is no argument %.80q", name)
		}
		if got := typeOf(given[name]); !want.admits(got) {
			return fmt.Errorf("%q must be of type %s, not %s", name, want.Type, got)
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return fmt.Errorf("%q is missing", name)
		}
	}
	return nil
}

func (p property) admits(kind string) bool {
	return p.Type == "" || p.Type == kind || p.Type == "number" && kind == "integer"
}

// typeOf is the narrowest JSON Schema type of a well-formed value.
func typeOf(value json.RawMessage) string {
	switch value[0] {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) {
		return "integer"
	}
	return "number"
}
