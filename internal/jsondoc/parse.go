package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

// Indenting grows with the square of the depth, so a small file could fill the memory.
const maxDepth = 64

// Read parses a file of at most limit bytes that holds one object. Every fault
// is exit 2; that of a missing file matches fs.ErrNotExist.
func Read(path string, limit int64) (*Document, error) {
	text, err := textfile.Read(path, limit)
	if err != nil {
		return nil, fault.New(fault.Usage, "%w", err).Hint("mend the file or move it away; Rulith has not changed it")
	}
	return Parse(path, text)
}

// Parse is Read for UTF-8 text in memory; path only names it.
func Parse(path string, text []byte) (*Document, error) {
	d := &Document{path: path, text: text}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		d.complain(explain(text, syntax))
		return nil, d.Err()
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	root, err := d.value(tokens, 0)
	if err != nil {
		d.complain(int(tokens.InputOffset()), err.Error())
		return nil, d.Err()
	}
	if root.Kind != Object {
		d.Complain(root, "%s stands where an object in { } is expected", root.Kind)
	}
	d.Root = root
	if err := d.Err(); err != nil {
		return nil, err
	}
	return d, nil
}

// next is where the decoder's next token starts.
func (d *Document) next(tokens *json.Decoder) int {
	return len(d.text) - len(bytes.TrimLeft(d.text[tokens.InputOffset():], " \t\r\n,:"))
}

func (d *Document) value(tokens *json.Decoder, depth int) (*Value, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("values are nested more than %d deep", maxDepth)
	}
	v := &Value{Kind: Null, offset: d.next(tokens)}
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case bool:
		v.Kind, v.Text = Bool, fmt.Sprint(token)
	case json.Number:
		v.Kind, v.Text = Number, token.String()
	case string:
		v.Kind, v.Text = String, token
	case json.Delim:
		if token == '[' {
			err = d.items(tokens, v, depth)
		} else {
			err = d.members(tokens, v, depth)
		}
		if err == nil {
			_, err = tokens.Token()
		}
	}
	return v, err
}

func (d *Document) items(tokens *json.Decoder, list *Value, depth int) error {
	list.Kind = List
	for tokens.More() {
		item, err := d.value(tokens, depth+1)
		if err != nil {
			return err
		}
		list.Items = append(list.Items, item)
	}
	return nil
}

func (d *Document) members(tokens *json.Decoder, object *Value, depth int) error {
	object.Kind = Object
	seen := map[string]bool{}
	for tokens.More() {
		key, err := d.value(tokens, depth)
		if err != nil {
			return err
		}
		value, err := d.value(tokens, depth+1)
		if err != nil {
			return err
		}
		if seen[key.Text] {
			d.Complain(key, "the key %q stands twice; keep one", key.Text)
		}
		seen[key.Text] = true
		object.Members = append(object.Members, Member{key.Text, value})
	}
	return nil
}

// explain names the slip that people usually make where the parser stopped.
func explain(text []byte, syntax *json.SyntaxError) (offset int, cause string) {
	message := syntax.Error()
	if len(bytes.TrimSpace(text)) == 0 {
		return 0, "the text is empty; the least that it can hold is {}"
	}
	if strings.Contains(message, "unexpected end") {
		return len(text), "the text ends too early; a closing quote or bracket is missing"
	}
	offset = max(int(syntax.Offset)-1, 0)
	found, _ := utf8.DecodeRune(text[offset:])
	before := bytes.TrimRight(text[:offset], " \t\n")
	switch {
	case strings.Contains(message, "escape"):
		return offset, `a backslash in a string must be doubled, as in C:\\Users`
	case strings.Contains(message, "in string literal"):
		return offset, "a string holds a line break or tab; its closing quote may be missing"
	case strings.Contains(message, "max depth"):
		return offset, fmt.Sprintf("values are nested more than %d deep", maxDepth)
	case found == '/' || found == '#':
		return offset, "JSON has no comments; remove this one"
	case strings.ContainsRune("'‘’“”„«»", found):
		return offset, `strings need straight double quotes (")`
	case unicode.Is(unicode.Zs, found) || unicode.Is(unicode.Cf, found):
		return offset, fmt.Sprintf("an invisible character (%U) stands here; delete it", found)
	case (found == '}' || found == ']') && bytes.HasSuffix(before, []byte(",")):
		return len(before) - 1, "a comma stands before the closing bracket; remove it"
	case strings.Contains(message, "after top-level"):
		return offset, "more text follows the closing bracket"
	case strings.Contains(message, "key:value pair"), strings.Contains(message, "array element"):
		return offset, "a comma or a closing bracket is missing"
	case strings.Contains(message, "after object key"):
		return offset, "a colon is missing after the key"
	case strings.Contains(message, "object key string"):
		return offset, "a key in double quotes is expected"
	}
	return offset, "a value is expected: a string in double quotes, a number, true, false, null, [ or {"
}
