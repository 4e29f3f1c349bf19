// Package manifest reads and writes artifact-manifest.json, the list of a
// release's files that its signature covers.
//
// A manifest that Parse accepts means one thing to every reader: no key appears
// twice, and each path stays inside the release and names a file of its own on
// Linux, macOS and Windows alike. Whether to believe it is for package trust to say.
package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// The names and the format version of the two files that describe a release.
const (
	FileName   = "artifact-manifest.json"
	BundleName = FileName + ".sigstore.json"
	Schema     = "rulith-local-runtime-artifacts/v1"
)

// The limits of a release.
const (
	MaxFiles         = 200_000
	MaxBytes         = 4 << 30
	MaxManifestBytes = 64 << 20
)

// Manifest describes one release.
type Manifest struct {
	Version  string
	Platform string // like "linux/amd64"; "" is any
	Roles    map[string]Role
	Requires Requires
	Files    map[string]File // by slash-separated path

	unknown map[string]json.RawMessage
}

// File is what one file of a release must be.
type File struct {
	SHA256     string `json:"sha256"` // lower-case hex
	Size       *int64 `json:"size,omitempty"`
	Executable bool   `json:"executable,omitempty"`
}

// Role says how to start the Agent or the Worker. It has a Script or a Program.
type Role struct {
	Script  string   `json:"script,omitempty"`  // run with Node
	Program string   `json:"program,omitempty"` // a native program of the release
	Args    []string `json:"args,omitempty"`
}

// Requires is what a release needs of the computer.
type Requires struct {
	Node string `json:"node,omitempty"` // a semver range
}

// Entry is the file that the role starts.
func (r Role) Entry() string { return r.Script + r.Program }

// Role says how to start "agent" or "worker". It is false when the release
// does not hold the file that would be started.
func (m *Manifest) Role(name string) (Role, bool) {
	role, stated := m.Roles[name]
	switch {
	case stated:
	case name == "agent":
		role = Role{Script: "agent/rulith-agent.mjs", Args: []string{"--serve"}}
	case name == "worker":
		role = Role{Script: "worker/rulith-worker.mjs"}
	}
	if _, listed := m.Files[role.Entry()]; !listed {
		return Role{}, false
	}
	return role, true
}

// NeedsNode reports whether the Agent or the Worker is a script.
func (m *Manifest) NeedsNode() bool {
	agent, _ := m.Role("agent")
	worker, _ := m.Role("worker")
	return agent.Script != "" || worker.Script != ""
}

// Encode gives the same bytes for the same manifest, with one file a line so
// that two releases can be compared with diff. Unknown top-level keys survive.
func (m *Manifest) Encode() []byte {
	var b bytes.Buffer
	member := func(key string, value []byte) { fmt.Fprintf(&b, "  %s: %s,\n", compact(key), value) }

	b.WriteString("{\n")
	member("schema", compact(Schema))
	if m.Version != "" {
		member("version", compact(m.Version))
	}
	if m.Platform != "" {
		member("platform", compact(m.Platform))
	}
	if m.Requires != (Requires{}) {
		member("requires", compact(m.Requires))
	}
	if len(m.Roles) > 0 {
		member("roles", compact(m.Roles))
	}
	for _, key := range slices.Sorted(maps.Keys(m.unknown)) {
		member(key, compact(m.unknown[key]))
	}
	b.WriteString(`  "files": {`)
	for i, path := range slices.Sorted(maps.Keys(m.Files)) {
		if i > 0 {
			b.WriteByte(',')
		}
		fmt.Fprintf(&b, "\n    %s: %s", compact(path), compact(m.Files[path]))
	}
	b.WriteString("\n  }\n}\n")
	return b.Bytes()
}

func compact[T string | File | Requires | map[string]Role | json.RawMessage](value T) []byte {
	var b bytes.Buffer
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // none of these types can fail
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
