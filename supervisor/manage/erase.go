package manage

import (
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/internal/settings"
)

// eraseCredentials takes every secret out of an object and those within it, and returns their keys.
func eraseCredentials(prefix string, object *jsondoc.Value) (keys []string) {
	object.Members = slices.DeleteFunc(object.Members, func(m jsondoc.Member) bool {
		if isCredential(m.Key, m.Value) {
			keys = append(keys, prefix+m.Key)
			return true
		}
		keys = append(keys, eraseCredentials(prefix+m.Key+".", m.Value)...)
		for _, item := range m.Value.Items {
			keys = append(keys, eraseCredentials(prefix+m.Key+".", item)...)
		}
		if eraseItems(m.Key, m.Value) {
			keys = append(keys, prefix+m.Key)
		}
		return false
	})
	return keys
}

func isCredential(name string, v *jsondoc.Value) bool {
	return (v.Kind == jsondoc.String || v.Kind == jsondoc.Number) && settings.IsCredential(name, v.Text)
}

// eraseItems takes the secrets out of a list such as a role's arguments, each with its flag.
func eraseItems(name string, list *jsondoc.Value) bool {
	holdsSecret := func(words ...string) bool {
		return len(settings.Settings{Agent: settings.Role{Args: words}}.Secrets()) > 0
	}
	var kept []*jsondoc.Value
	for i := 0; i < len(list.Items); i++ {
		switch item := list.Items[i]; {
		case isCredential(name, item), holdsSecret(item.Text):
		case i+1 < len(list.Items) && isBareFlag(item.Text) && !strings.HasPrefix(list.Items[i+1].Text, "-") && holdsSecret(item.Text, list.Items[i+1].Text):
			i++
		default:
			kept = append(kept, item)
		}
	}
	changed := len(kept) < len(list.Items)
	list.Items = kept
	return changed
}

func isBareFlag(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
}
