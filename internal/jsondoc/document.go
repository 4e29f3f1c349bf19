package jsondoc

import (
	"fmt"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

const maxComplaints = 20

// Document is a parsed file. Its readers note each fault and carry on, so that
// Err names them all at once.
type Document struct {
	Root *Value

	path       string
	text       []byte
	complaints []string
	unsaid     int
}

// Complain notes a fault at a value's place.
func (d *Document) Complain(at *Value, format string, args ...any) {
	d.complain(at.offset, fmt.Sprintf(format, args...))
}

func (d *Document) complain(offset int, cause string) {
	if len(d.complaints) == maxComplaints {
		d.unsaid++
		return
	}
	line, column := textfile.Position(d.text, offset)
	d.complaints = append(d.complaints, fmt.Sprintf("line %d, column %d: %s", line, column, cause))
}

// Err is every fault noted so far, as exit 2, or nil.
func (d *Document) Err() error {
	if len(d.complaints) == 0 {
		return nil
	}
	err := fault.New(fault.Usage, "%s is not valid", d.path).Detail(d.complaints...)
	if d.unsaid > 0 {
		err.Detail(fmt.Sprintf("and %d more", d.unsaid))
	}
	return err.Hint("mend the file in an editor; Rulith has not changed it")
}

// Field is the value in object under the last part of the dotted name, in any
// letter case. It is nil if that is missing or null.
func (d *Document) Field(object *Value, name string) *Value {
	key := name[strings.LastIndexByte(name, '.')+1:]
	var found *Value
	for _, m := range object.Entries() {
		if !strings.EqualFold(m.Key, key) {
			continue
		}
		if found != nil {
			d.Complain(m.Value, "%s stands twice, in different letter case; keep one", name)
		}
		found = m.Value
	}
	if found == nil || found.Kind == Null {
		return nil
	}
	return found
}

// Typed is Field for a value that must be of one kind.
func (d *Document) Typed(object *Value, name string, kind Kind) *Value {
	v := d.Field(object, name)
	if v != nil && v.Kind != kind {
		d.Complain(v, "%s must be %s, not %s", name, kind, v.Kind)
		return nil
	}
	return v
}

// String is a string field, and "" for a missing one.
func (d *Document) String(object *Value, name string) string {
	if v := d.Typed(object, name, String); v != nil {
		return v.Text
	}
	return ""
}

// Bool is a field that is true or false, in quotes or not.
func (d *Document) Bool(object *Value, name string, missing bool) bool {
	v := d.Field(object, name)
	if v == nil {
		return missing
	}
	switch strings.ToLower(v.Text) {
	case "true":
		return true
	case "false":
		return false
	}
	d.Complain(v, "%s must be true or false", name)
	return missing
}

// Strings is a list of strings, and nil only for a missing one.
func (d *Document) Strings(object *Value, name string) []string {
	list := d.Typed(object, name, List)
	if list == nil {
		return nil
	}
	items := []string{}
	for _, item := range list.Items {
		switch {
		case item.Kind != String:
			d.Complain(item, "each entry of %s must be a string, not %s", name, item.Kind)
		case strings.ContainsRune(item.Text, 0):
			d.Complain(item, "an entry of %s holds a NUL character", name)
		default:
			items = append(items, item.Text)
		}
	}
	return items
}
