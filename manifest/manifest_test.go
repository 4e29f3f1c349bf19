package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

var digest = strings.Repeat("ab", 32)

// doc is a manifest with these members; @ stands for a well-formed file.
func doc(members string) []byte {
	return []byte(`{"schema":"` + Schema + `",` + strings.ReplaceAll(members, "@", `{"sha256":"`+digest+`"}`) + `}`)
}

func mustParse(t *testing.T, data []byte) *Manifest {
	t.Helper()
	m, err := Parse(data)
	if err != nil {
		t.Fatal(fault.From(err).Text())
	}
	return m
}

func refused(t *testing.T, data []byte, causes ...string) {
	t.Helper()
	_, err := Parse(data)
	if fault.CodeOf(err) != fault.Unverified {
		t.Errorf("%.200s: got %v, want exit 4", data, err)
		return
	}
	for _, cause := range causes {
		if text := fault.From(err).Text(); !strings.Contains(text, cause) {
			t.Errorf("no %q in:\n%.2000s", cause, text)
		}
	}
}

func TestParseNamesEveryCause(t *testing.T) {
	sized := func(size string) string { return `{"sha256":"` + digest + `","size":` + size + `}` }
	for members, causes := range map[string][]string{
		`"files":{"a":@,"\u0061":@},"files":{}`:                                     {`duplicate key "a" in files`, `duplicate key "files"`},
		`"files":{"a":{"sha256":"12","sha256":"34"},"b":7}`:                         {`duplicate key "sha256"`, `a: sha256 is "12"`, "b is not a JSON object"},
		`"files":{"a":{"sha256":"` + digest[1:] + `g"}}`:                            {"64 hex digits"},
		`"files":{"../a":@,"b":@,"B":@,"nul.js":@}`:                                 {"../a", "B: collides with b", "nul.js"},
		`"files":{"` + FileName + `":@,"Artifact-Manifest.json":@}`:                 {"cannot list itself", "collides"},
		`"files":{"a":` + sized("-1") + `,"b":` + sized("1.5") + `}`:                {"a: size is -1", "b: size is 1.5"},
		`"files":{"a":` + sized("9223372036854775807") + `,"b":` + sized("9") + `}`: {"limit of 4 GiB"},
		`"files":{"a":{"executable":"yes"}}`:                                        {"expected true or false"},
		`"Files":{}`:                                                                {`"files" is missing`},
		`"files":{},"version":"../1","platform":"linux"`:                            {`version is "../1"`, `platform is "linux"`},
		`"files":{},"version":1,"requires":{"deno":"2"}`:                            {"version is not a string", `unknown key "deno"`},
		`"files":{},"roles":{"agent":{"source":"a"},"boss":{}}`:                     {`"source"`, "exactly one", `"boss"`},
		`"files":{},"roles":{"agent":{"program":"/a","args":"x"}}`:                  {"absolute", "list of strings"},
		"\n\"files\":{},": {"line 2, column 12"},
	} {
		refused(t, doc(members), causes...)
	}
	refused(t, nil, "line 1")
	refused(t, []byte(`[]`), "not a JSON object")
	refused(t, []byte(`{"files":{}}`), `"schema" is missing`)
	refused(t, []byte(`{"schema":"rulith-local-runtime-artifacts/v2","files":[]}`), "expected "+Schema, "/v2", "upgrade rulith")
	refused(t, make([]byte, MaxManifestBytes+1), "limit of 64 MiB")
}

func manyFiles(n int, format string) []byte {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf(format, i/20, i)
	}
	return doc(`"files":{` + strings.Join(entries, ",") + `}`)
}

func TestLimitsOnCounts(t *testing.T) {
	mustParse(t, manyFiles(MaxFiles, `"%d/%d":@`))
	refused(t, manyFiles(MaxFiles+1, `"%d/%d":@`), "limit of 200000 files")
	refused(t, manyFiles(maxProblems+7, `"%d:%d":@`), "and 7 more")
}

func TestEncodeKeepsEverything(t *testing.T) {
	m := mustParse(t, append([]byte("\ufeff\r\n"), doc(`"source" : {"a": [1, "}\"<"]}, "n": 1e3, "version":"1.0.0", "platform":"linux/amd64",
		"requires":{"node":">=20"}, "roles":{"worker":{"program":"w","args":["-x"]}},
		"files":{"é":@, "w":{"size":0, "executable":true, "sha256":"`+strings.ToUpper(digest)+`"}}`)...))
	want := `{
  "schema": "` + Schema + `",
  "version": "1.0.0",
  "platform": "linux/amd64",
  "requires": {"node":">=20"},
  "roles": {"worker":{"program":"w","args":["-x"]}},
  "n": 1e3,
  "source": {"a":[1,"}\"<"]},
  "files": {
    "w": {"sha256":"` + digest + `","size":0,"executable":true},
    "é": {"sha256":"` + digest + `"}
  }
}
`
	if got := string(m.Encode()); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestRoles(t *testing.T) {
	m := mustParse(t, doc(`"files":{"agent/rulith-agent.mjs":@}`))
	if role, ok := m.Role("agent"); !ok || !reflect.DeepEqual(role, Role{Script: "agent/rulith-agent.mjs", Args: []string{"--serve"}}) || !m.NeedsNode() {
		t.Errorf("default Agent: %v, %v", role, ok)
	}
	if _, ok := m.Role("worker"); ok {
		t.Error("a Worker whose script is not listed")
	}
	m = mustParse(t, doc(`"roles":{"agent":{"program":"a"},"worker":{"script":"unlisted"}},"files":{"a":@}`))
	if role, _ := m.Role("agent"); role.Program != "a" || m.NeedsNode() {
		t.Errorf("native Agent: %v, needs Node: %v", role, m.NeedsNode())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(doc(`"files":{"a/b":@,"\u00e9\ud83d":@},"x":[{"y":"\\"},null] , "z":true`))
	f.Add(doc(`"roles":{"agent":{"script":"a","args":["b"]}},"files":{"a":@},"n":1`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		if err != nil {
			return
		}
		if again := mustParse(t, m.Encode()); !bytes.Equal(again.Encode(), m.Encode()) {
			t.Error("encoding is not stable")
		}
		var top, files map[string]json.RawMessage
		if json.Unmarshal(data, &top) == nil && json.Unmarshal(top["files"], &files) == nil &&
			!slices.Equal(slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(m.Files))) {
			t.Error("encoding/json sees other files")
		}
	})
}

func BenchmarkParse(b *testing.B) {
	data := manyFiles(5000, `"node_modules/package-%d/lib/file-%d.js":@`)
	for b.Loop() {
		if _, err := Parse(data); err != nil {
			b.Fatal(err)
		}
	}
}
