package toolmanifest

import (
	"encoding/json"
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
