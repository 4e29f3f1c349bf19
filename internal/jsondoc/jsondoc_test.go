package jsondoc

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

var slips = map[string]string{
	"":                                "line 1, column 1: the text is empty",
	"{\n \"a\": \"hunter2\",\n}":      "line 2, column 16: a comma stands before",
	"{\n \"a\": hunter2\n}":           "line 2, column 7: a value is expected",
	"{\"é\": 1\n \"hunter2\": 2}":     "line 2, column 2: a comma or a closing bracket",
	`{"é": 'hunter2'}`:                "line 1, column 7: strings need straight",
	`{“a”: 1}`:                        "straight double quotes",
	"{\u00a0}":                        "U+00A0",
	`{"a": "C:\hunter2"}`:             "backslash",
	"{\"a\": \"hunter2\n}":            "closing quote",
	"// hunter2\n{}":                  "no comments",
	`{"a": "hunter2"`:                 "ends too early",
	`{} hunter2`:                      "more text follows",
	`{"a" "hunter2"}`:                 "colon",
	`{a: 1}`:                          "a key in double quotes",
	`["hunter2"]`:                     "a list stands where an object",
	"{\"a\": 1,\n\"a\": \"hunter2\"}": `line 2, column 1: the key "a" stands twice`,
	`{"a":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + "}": "nested more than 64",
}

func TestSlipsAreNamedWithoutQuotingTheFile(t *testing.T) {
	for text, want := range slips {
		_, err := Parse("f.json", []byte(text))
		if fault.CodeOf(err) != fault.Usage {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if got := fault.From(err).Text(); !strings.Contains(got, want) || !strings.Contains(got, "f.json") || strings.Contains(got, "hunter2") {
			t.Errorf("%q: want %q in\n%s", text, want, got)
		}
	}
}

func TestARewriteKeepsOrderAndNumbers(t *testing.T) {
	const text = `{"z":12345678901234567890.10,"a":[null,true,"<é>"],"m":{}}`
	d, err := Parse("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := d.Root.MarshalJSON(); string(got) != text {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	for text := range slips {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"a":[1,{"b":null}],"c":"\ud800"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := Parse("f", text)
		if err != nil {
			return
		}
		first, err := d.Root.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if least := d.Root.Indentation(); least > bytes.Count(first, []byte(" ")) {
			t.Errorf("%s has less indentation than %d", first, least)
		}
		again, err := Parse("f", first)
		if err != nil {
			t.Fatal(err)
		}
		if second, _ := again.Root.Encode(); !bytes.Equal(first, second) {
			t.Errorf("%s became %s", first, second)
		}
	})
}
