package settings

import (
	"encoding/json"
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
