package settings

import (
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/jsondoc"
)

// Entry is one setting, under its dotted key.
type Entry struct {
	Key    string
	Value  *jsondoc.Value
	Secret bool
}

// Text is the value as `config set` takes it.
func (e Entry) Text() string {
	if e.Value.Kind == jsondoc.String {
		return e.Value.Text
	}
	text, _ := e.Value.MarshalJSON()
	return string(text)
}

// List is every setting in a file, in its order, unknown ones too.
func List(path string) ([]Entry, error) {
	d, err := read(path)
	if err != nil {
		return nil, err
	}
	if _, err := interpret(d); err != nil {
		return nil, err
	}
	return flatten("", d.Root), nil
}

func flatten(prefix string, object *jsondoc.Value) []Entry {
	var entries []Entry
	for _, m := range object.Members {
		key := prefix + m.Key
		if m.Value.Kind == jsondoc.Object {
			entries = append(entries, flatten(key+".", m.Value)...)
		} else {
			entries = append(entries, Entry{key, m.Value, holdsSecret(m.Key, m.Value)})
		}
	}
	return entries
}

func holdsSecret(name string, v *jsondoc.Value) bool {
	var words []string
	for _, item := range v.Items {
		words = append(words, item.Text)
	}
	return IsSecret(name, v.Text) || len(secretArguments(words)) > 0 ||
		slices.ContainsFunc(v.Items, func(item *jsondoc.Value) bool { return holdsSecret(name, item) }) ||
		slices.ContainsFunc(v.Members, func(m jsondoc.Member) bool { return holdsSecret(m.Key, m.Value) })
}

// Get is one setting of a file: exit 1 if it is not set, exit 2 if there is no such setting.
func Get(path, key string) (Entry, error) {
	entries, err := List(path)
	if err != nil {
		return Entry{}, err
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if i := slices.IndexFunc(entries, func(e Entry) bool { return same(e.Key, key) }); i >= 0 {
			return entries[i], nil
		}
	}
	if _, _, err := resolveKey(key); err != nil {
		return Entry{}, err
	}
	return Entry{}, fault.New(fault.Failed, "%s is not set", key).Hint("run `rulith config set %s`", key)
}
