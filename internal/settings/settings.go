// Package settings reads and edits an Agent's local.json. An edit keeps every
// key that it does not know, and a file that cannot be read is never written.
package settings

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/jsondoc"
)

const (
	// Format is the version that this program writes. A file without one is read as this.
	Format = "rulith-local/1"
	// MaxBytes is the largest settings file.
	MaxBytes = 1 << 20

	// NoNetwork is the Isolation.Network that cuts commands off.
	NoNetwork = "none"

	// Linux refuses to start a program with a longer variable or argument.
	maxValueBytes = 128<<10 - 1
)

// Settings is one Agent's. The zero value runs both roles, isolated.
type Settings struct {
	Roles     []string // which roles run; nil means both
	Agent     Role
	Worker    Role
	Paths     map[string]string // by role: a file of the release to start instead of its own
	Isolation Isolation

	stray []string // secrets outside env and args
}

// Role is what one process is started with.
type Role struct {
	Args     []string
	Env      map[string]string
	Disabled bool
}

// Isolation adjusts the sandbox of an Agent's commands.
type Isolation struct {
	Off       bool
	Network   string   // "" or NoNetwork
	Hide      []string // absolute, or starting with ~/
	AllowRead []string
	Unknown   []string // keys that have no effect, most likely misspelt
}

// Runs says whether role, "agent" or "worker", is to be started.
func (s Settings) Runs(role string) bool {
	return (s.Roles == nil || slices.Contains(s.Roles, role)) && !s.Role(role).Disabled
}

// Role is the settings of "agent" or "worker".
func (s Settings) Role(role string) Role {
	if role == "agent" {
		return s.Agent
	}
	return s.Worker
}

// Load reads a settings file. A missing one is the defaults.
func Load(path string) (Settings, error) {
	d, err := read(path)
	if err != nil {
		return Settings{}, err
	}
	return interpret(d)
}

func read(path string) (*jsondoc.Document, error) {
	d, err := jsondoc.Read(path, MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return jsondoc.Parse(path, []byte(blank))
	}
	return d, err
}

const blank = `{
  "format": "` + Format + `",
  "roles": ["agent", "worker"],
  "agent": {"env": {}},
  "worker": {"env": {}}
}
`

func interpret(d *jsondoc.Document) (Settings, error) {
	if v := d.Typed(d.Root, "format", jsondoc.String); v != nil && !strings.EqualFold(v.Text, Format) {
		d.Complain(v, "this rulith reads the format %q only; a newer rulith may have written the file", Format)
	}
	s := Settings{
		Roles:     readRoles(d),
		Agent:     readRole(d, "agent"),
		Worker:    readRole(d, "worker"),
		Isolation: readIsolation(d),
		Paths:     map[string]string{},
		stray:     straySecrets("", d.Root),
	}
	paths := d.Typed(d.Root, "paths", jsondoc.Object)
	for _, role := range []string{"agent", "worker"} {
		if path := strings.TrimSpace(d.String(paths, "paths."+role)); path != "" {
			s.Paths[role] = path
		}
	}
	if err := d.Err(); err != nil {
		return Settings{}, err
	}
	return s, nil
}

func readRoles(d *jsondoc.Document) []string {
	roles := d.Strings(d.Root, "roles")
	for i, role := range roles {
		roles[i] = strings.ToLower(strings.TrimSpace(role))
		if roles[i] != "agent" && roles[i] != "worker" {
			d.Complain(d.Field(d.Root, "roles"), `roles may hold only "agent" and "worker"`)
		}
	}
	return roles
}

func readRole(d *jsondoc.Document, name string) Role {
	object := d.Typed(d.Root, name, jsondoc.Object)
	role := Role{
		Args:     d.Strings(object, name+".args"),
		Disabled: !d.Bool(object, name+".enabled", true),
		Env:      map[string]string{},
	}
	for _, m := range d.Typed(object, name+".env", jsondoc.Object).Entries() {
		variable := variableName(m.Key)
		_, twice := role.Env[variable]
		switch {
		case variable == "" || strings.ContainsAny(variable, "=\x00 \t\n"):
			// The key is not shown: NAME=secret is a likely way to get here.
			d.Complain(m.Value, "a name in %s.env is empty, or holds a space or =", name)
		case twice:
			d.Complain(m.Value, "%s.env.%s stands twice; keep one", name, variable)
		case m.Value.Kind == jsondoc.List || m.Value.Kind == jsondoc.Object:
			d.Complain(m.Value, "%s.env.%s must be a string, not %s", name, variable, m.Value.Kind)
		case strings.ContainsRune(m.Value.Text, 0):
			d.Complain(m.Value, "%s.env.%s holds a NUL character", name, variable)
		case len(variable)+1+len(m.Value.Text) > maxValueBytes:
			d.Complain(m.Value, "%s.env.%s is longer than the 128 KiB that a variable can hold", name, variable)
		case strings.HasPrefix(variable, "RULITH_"):
			// A pasted token or address often brings a space along.
			role.Env[variable] = strings.TrimSpace(m.Value.Text)
		default:
			role.Env[variable] = m.Value.Text
		}
	}
	return role
}

// Rulith's own variables work in any letter case. Others keep theirs, since
// programs tell http_proxy from HTTP_PROXY.
func variableName(key string) string {
	key = strings.TrimSpace(key)
	if upper := strings.ToUpper(key); strings.HasPrefix(upper, "RULITH_") {
		return upper
	}
	return key
}
