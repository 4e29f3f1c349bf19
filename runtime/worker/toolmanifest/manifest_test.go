package toolmanifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/jsondoc"
)

func file(tools string) string { return `{"format":"` + Format + `","tools":{` + tools + `}}` }

func load(t *testing.T, text string) (Manifest, error) {
	path := filepath.Join(t.TempDir(), "worker-tools.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

const sample = `"a.sum@1":{"Adapter":"run","entry":".\\bin\\sum.sh","kind":"read","timeout":1.5,"env":{"pass":[]},"params":{"n":"number","to":"string?"}},
"a.get@1":{"adapter":"http"}, "b":{"adapter":"run","entry":"b"}`

func TestLoad(t *testing.T) {
	got, err := load(t, "\ufeff"+file(sample)+"\r\n")
	want := Manifest{NotServed: []string{"a.get@1 (http)"}, Tools: []Tool{
		{"a.sum@1", "a_sum_1", "Runs the Tool a.sum@1.", "bin/sum.sh", []string{}, 1500 * time.Millisecond,
			[]byte(`{"type":"object","properties":{"n":{"type":"number"},"to":{"type":"string"}},"required":["n"],"additionalProperties":false}`)},
		{"b", "b", "Runs the Tool b.", "b", nil, time.Minute, []byte(`{"type":"object","properties":{},"additionalProperties":true}`)},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if m, err := Load(filepath.Join(t.TempDir(), "none")); err != nil || m.Tools != nil {
		t.Errorf("a missing file: %v, %v", m, err)
	}
}

func TestFaultsNameTheToolAndTheField(t *testing.T) {
	run := func(fields string) string { return file(`"a.b@1":{"adapter":"run",` + fields + `}`) }
	many := make([]string, MaxTools+1)
	for i := range many {
		many[i] = fmt.Sprintf(`"t%d":{"adapter":"mcp"}`, i)
	}
	if _, err := load(t, file(strings.Join(many[1:], ","))); err != nil {
		t.Error(err)
	}
	for _, c := range [][2]string{
		{`{"tools":{}}`, "format is missing"},
		{`{"format":"rulith-worker-tools/2"}`, "newer"},
		{`{"format":"` + Format + `"}`, "tools is missing"},
		{file(strings.Join(many, ",")), "limit is 128"},
		{file(`"a b":{}`), `id "a b"`},
		{file(`"a.b@1":{"adapter":"rnu"}`), "a.b@1.adapter"},
		{run(`"kind":"read"`), "a.b@1.entry"},
		{run(`"entry":"x/../../y"`), "a.b@1.entry"},
		{run(`"entry":"/bin/sh"`), "a.b@1.entry"},
		{run(`"entry":"C:\\x"`), "a.b@1.entry"},
		{run(`"entry":"x","env":{"pas":[]}`), "a.b@1.env"},
		{run(`"entry":"x","env":{"pass":["A=hunter2"]}`), "a.b@1.env.pass"},
		{run(`"entry":"x","timeout":0`), "a.b@1.timeout"},
		{run(`"entry":"x","params":{"n":"nubmer"}`), "a.b@1.params.n"},
	} {
		_, err := load(t, c[0])
		if fault.CodeOf(err) != fault.Usage || !strings.Contains(fault.From(err).Text(), c[1]) || strings.Contains(fault.From(err).Text(), "hunter2") {
			t.Errorf("%.90s: got %v, want %q", c[0], err, c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(file(sample))
	const body = `":{"adapter":"run","entry":"x"}`
	f.Add(file(`"a.b` + body + `,"a_b` + body + `,"a@b` + body + `,"é` + strings.Repeat("x", 90) + body))
	legal := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsondoc.Parse("f", []byte(text))
		if err != nil {
			return
		}
		m, _ := parse(doc)
		seen := map[string]bool{}
		for _, tool := range m.Tools {
			if seen[tool.Name] || !legal.MatchString(tool.Name) || !filepath.IsLocal(tool.Entry) || !json.Valid(tool.InputSchema) {
				t.Errorf("accepted %+v", tool)
			}
			seen[tool.Name] = true
		}
	})
}
