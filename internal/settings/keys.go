package settings

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/jsondoc"
)

// Set is the change that `config set KEY VALUE` asks for.
func Set(key, text string) (Change, error) {
	path, kind, err := resolveKey(key)
	if err != nil {
		return nil, err
	}
	value := jsondoc.NewString(text)
	switch kind {
	case jsondoc.Bool:
		b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text)))
		if err != nil {
			return nil, fault.New(fault.Usage, "%s must be true or false", key).Hint("run `rulith config set %s false`", key)
		}
		value = jsondoc.NewBool(b)
	case jsondoc.List:
		items, err := parseList(text)
		if err != nil {
			return nil, fault.New(fault.Usage, "%s takes a list of strings", key).Hint(`write it as '["one", "two"]' or as one,two`)
		}
		value = jsondoc.NewList(items)
	}
	return put(value, path...), nil
}

// Unset is the change that removes a setting.
func Unset(key string) (Change, error) {
	path, _, err := resolveKey(key)
	if err != nil {
		return nil, err
	}
	return put(nil, path...), nil
}

func parseList(text string) (items []string, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		err = json.Unmarshal([]byte(text), &items)
		return items, err
	}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func splitKey(key string) []string {
	path := strings.SplitN(key, ".", 3)
	if isVariable(path) {
		path[2] = variableName(path[2])
	}
	return path
}

// resolveKey accepts only keys that have an effect: a misspelt one must not look like success.
func resolveKey(key string) ([]string, jsondoc.Kind, error) {
	if strings.Contains(key, "=") {
		// What follows the = may be a secret.
		name, _, _ := strings.Cut(key, "=")
		return nil, "", fault.New(fault.Usage, "a key cannot hold =").Hint("run `rulith config set %s` and type the value", name)
	}
	path := splitKey(key)
	if role := strings.ToLower(path[0]); isVariable(path) && (role == "agent" || role == "worker") {
		return []string{role, "env", path[2]}, jsondoc.String, nil
	}
	for known, kind := range map[string]jsondoc.Kind{
		"roles":      jsondoc.List,
		"agent.args": jsondoc.List, "agent.enabled": jsondoc.Bool, "paths.agent": jsondoc.String,
		"worker.args": jsondoc.List, "worker.enabled": jsondoc.Bool, "paths.worker": jsondoc.String,
		"isolation.network": jsondoc.String, "isolation.hide": jsondoc.List, "isolation.allowRead": jsondoc.List,
	} {
		if strings.EqualFold(known, key) {
			return splitKey(known), kind, nil
		}
	}
	if strings.EqualFold(key, "isolation.off") {
		return nil, "", fault.New(fault.Usage, "the isolation switch has a command of its own").
			Hint("run `rulith isolation off` or `rulith isolation on`")
	}
	return nil, "", fault.New(fault.Usage, "there is no setting %q", key).
		Hint("a variable's key looks like agent.env.RULITH_MODEL; `rulith config set --help` lists the others")
}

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
