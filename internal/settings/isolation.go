package settings

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/jsondoc"
)

func readIsolation(d *jsondoc.Document) Isolation {
	object := d.Typed(d.Root, "isolation", jsondoc.Object)
	isolation := Isolation{
		Off:       d.Bool(object, "isolation.off", false),
		Hide:      readPaths(d, object, "isolation.hide"),
		AllowRead: readPaths(d, object, "isolation.allowRead"),
	}
	switch strings.ToLower(strings.TrimSpace(d.String(object, "isolation.network"))) {
	case "", "host":
	case NoNetwork:
		isolation.Network = NoNetwork
	default:
		d.Complain(d.Field(object, "isolation.network"), `isolation.network must be "host" or "none"`)
	}
	for _, m := range object.Entries() {
		if !slices.Contains([]string{"off", "hide", "allowread", "network"}, strings.ToLower(m.Key)) {
			isolation.Unknown = append(isolation.Unknown, "isolation."+m.Key)
		}
	}
	return isolation
}

// SwitchIsolation is the change that turns an Agent's switch. Unlike other
// settings it is not for Set, since a question comes before turning it off.
func SwitchIsolation(on bool) Change {
	if on {
		return put(nil, "isolation", "off")
	}
	return put(jsondoc.NewBool(true), "isolation", "off")
}

// A relative path would name something else in every project.
func readPaths(d *jsondoc.Document, object *jsondoc.Value, name string) []string {
	paths := d.Strings(object, name)
	for i, path := range paths {
		paths[i] = strings.TrimSpace(path)
		if _, inHome := cutHome(paths[i]); !inHome && !filepath.IsAbs(paths[i]) {
			d.Complain(d.Field(object, name), "entry %d of %s must be a full path, or start with ~/", i+1, name)
		}
	}
	return paths
}

// ExpandPath turns an entry of Hide or AllowRead into an absolute path.
func ExpandPath(path, userHome string) string {
	if rest, inHome := cutHome(path); inHome {
		return filepath.Join(userHome, rest)
	}
	return filepath.Clean(path)
}

func cutHome(path string) (rest string, inHome bool) {
	if path == "~" {
		return "", true
	}
	return strings.CutPrefix(filepath.ToSlash(path), "~/")
}
