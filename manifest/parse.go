package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

// maxProblems bounds the memory that the complaints about one manifest take.
const maxProblems = 1000

const maxArgsBytes = 1 << 20

// Parse reads a manifest. Its error has exit code 4 and names every cause.
func Parse(data []byte) (*Manifest, error) {
	object, err := document(data)
	if err != nil {
		return nil, err
	}
	var p parser
	m := &Manifest{unknown: map[string]json.RawMessage{}}
	schema := ""
	for key, value := range p.object("the manifest", object) {
		switch key {
		case "schema":
			schema = p.text(key, value)
			if schema != Schema {
				return nil, unknownSchema(schema)
			}
		case "version":
			m.Version = p.text(key, value)
		case "platform":
			m.Platform = p.text(key, value)
		case "requires":
			m.Requires = p.requires(value)
		case "roles":
			m.Roles = p.roles(value)
		case "files":
			m.Files = p.files(value)
		default:
			m.unknown[key] = bytes.Clone(value)
		}
	}
	if schema == "" {
		p.problem(`"schema" is missing: expected %q`, Schema)
	}
	if m.Files == nil {
		p.problem(`"files" is missing`)
	}
	if m.Version != "" {
		p.check(CheckVersion(m.Version))
	}
	if system, arch, _ := strings.Cut(m.Platform, "/"); m.Platform != "" && (!isWord(system, "") || !isWord(arch, "")) {
		p.problem(`platform is %.80q: expected the form "linux/amd64"`, m.Platform)
	}
	if p.unshown > 0 {
		p.problems = append(p.problems, fmt.Sprintf("and %d more", p.unshown))
	}
	if len(p.problems) > 0 {
		return nil, invalid(p.problems...)
	}
	return m, nil
}

// CheckVersion refuses a version that could not be part of a folder's name.
func CheckVersion(version string) error {
	if len(version) > 100 || !isWord(version, ".+_-") {
		return fmt.Errorf(`version is %.100q: expected up to 100 letters, digits and ".+_-", like 1.4.0`, version)
	}
	return nil
}

// isWord reports whether s is a letter or digit, followed by those and by punctuation.
func isWord(s, punctuation string) bool {
	for i, r := range s {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if !alphanumeric && (i == 0 || !strings.ContainsRune(punctuation, r)) {
			return false
		}
	}
	return s != ""
}

// document is data as valid JSON in UTF-8.
func document(data []byte) ([]byte, error) {
	if len(data) > MaxManifestBytes {
		return nil, invalid(fmt.Sprintf("it is larger than the limit of %d MiB", MaxManifestBytes>>20))
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, invalid(err.Error())
	}
	if json.Valid(text) {
		return bytes.TrimSpace(text), nil
	}
	err = json.Unmarshal(text, &struct{}{})
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line, column := textfile.Position(text, max(int(syntax.Offset)-1, 0))
		err = fmt.Errorf("line %d, column %d: %w", line, column, err)
	}
	return nil, invalid(err.Error())
}

func invalid(causes ...string) error {
	return fault.New(fault.Unverified, "%s is not valid", FileName).Detail(causes...).
		Hint("get the release again; if it is your own, correct the manifest and run `rulith release pack`")
}

func unknownSchema(schema string) error {
	return fault.New(fault.Unverified, "%s has a schema that this rulith does not know", FileName).
		Detail("expected "+Schema, fmt.Sprintf("actual   %.100s", schema)).
		Hint("if the release is newer than this program, upgrade rulith")
}

// parser goes on after a problem, so that one run names them all.
type parser struct {
	problems []string
	unshown  int
}

func (p *parser) problem(format string, args ...any) {
	if len(p.problems) == maxProblems {
		p.unshown++
		return
	}
	p.problems = append(p.problems, fmt.Sprintf(format, args...))
}

func (p *parser) check(err error) {
	if err != nil {
		p.problem("%v", err)
	}
}

// object yields the members of value, which must be an object that repeats no key.
func (p *parser) object(what string, value []byte) iter.Seq2[string, []byte] {
	return p.objectOf(0, what, value)
}

// objectOf is object for one of about so many members.
func (p *parser) objectOf(expected int, what string, value []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if value[0] != '{' {
			p.problem("%.200s is not a JSON object", what)
			return
		}
		seen := make(map[string]bool, expected)
		for key, member := range members(value) {
			if seen[key] {
				p.problem("duplicate key %.200q in %.200s", key, what)
				continue
			}
			seen[key] = true
			if !yield(key, member) {
				return
			}
			if len(seen) > MaxFiles {
				p.problem("%.200s has more than the limit of %d keys", what, MaxFiles)
				return
			}
		}
	}
}

func (p *parser) text(what string, value []byte) string {
	s, ok := asString(value)
	if !ok {
		p.problem("%s is not a string", what)
	}
	return s
}

func (p *parser) requires(value []byte) (r Requires) {
	for key, member := range p.object("requires", value) {
		if key != "node" {
			p.problem(`requires has the unknown key %.80q: expected "node"`, key)
			continue
		}
		r.Node = p.text("requires.node", member)
	}
	return r
}

func (p *parser) roles(value []byte) map[string]Role {
	roles := map[string]Role{}
	for name, member := range p.object("roles", value) {
		if name != "agent" && name != "worker" {
			p.problem(`roles has the unknown key %.80q: expected "agent" or "worker"`, name)
			continue
		}
		roles[name] = p.role("roles."+name, member)
	}
	return roles
}

func (p *parser) role(what string, value []byte) (r Role) {
	for key, member := range p.object(what, value) {
		switch key {
		case "script":
			r.Script = p.text(what+".script", member)
		case "program":
			r.Program = p.text(what+".program", member)
		case "args":
			if len(member) > maxArgsBytes {
				p.problem("%s.args is larger than the limit of %d MiB", what, maxArgsBytes>>20)
			} else if json.Unmarshal(member, &r.Args) != nil {
				p.problem("%s.args is not a list of strings", what)
			}
		default:
			p.problem(`%s has the unknown key %.80q: expected "script", "program" or "args"`, what, key)
		}
	}
	if (r.Script == "") == (r.Program == "") {
		p.problem(`%s needs exactly one of "script" and "program"`, what)
	} else if err := CheckPath(r.Entry()); err != nil {
		p.problem("%s: %v", what, err)
	}
	return r
}

func (p *parser) files(value []byte) map[string]File {
	// Every start parses a manifest, and growing these maps would be a large part of that.
	expected := min(bytes.Count(value, []byte(`"sha256"`)), MaxFiles)
	files := make(map[string]File, expected)
	names := ReservedNames(expected + expected/4) // and their folders
	var total int64
	for path, member := range p.objectOf(expected, "files", value) {
		if len(files) == MaxFiles {
			p.problem("it lists more than the limit of %d files", MaxFiles)
			break
		}
		if path == FileName || path == BundleName {
			p.problem("%s: a manifest cannot list itself or its signature", path)
			continue
		}
		p.check(names.Add(path))
		if folders, _ := names.Folders(); folders > MaxFiles {
			p.problem("its paths imply more than the limit of %d folders", MaxFiles)
			break
		}
		file := p.file(path, member)
		if file.Size != nil {
			total += min(*file.Size, MaxBytes+1)
		}
		files[path] = file
	}
	if total > MaxBytes {
		p.problem("its files are larger than the limit of %d GiB", MaxBytes>>30)
	}
	return files
}

func (p *parser) file(path string, value []byte) (f File) {
	for key, member := range p.object(path, value) {
		switch key {
		case "sha256":
			f.SHA256, _ = asString(member)
		case "size":
			size, err := strconv.ParseInt(string(member), 10, 64)
			if err != nil || size < 0 {
				p.problem("%.200s: size is %.40s: expected a number of bytes", path, member)
				continue
			}
			f.Size = &size
		case "executable":
			f.Executable = string(member) == "true"
			if !f.Executable && string(member) != "false" {
				p.problem("%.200s: executable is %.40s: expected true or false", path, member)
			}
		}
	}
	// Few digests are in upper case, and ToLower is slow to find that out.
	if !isDigest(f.SHA256) {
		if f.SHA256 = strings.ToLower(f.SHA256); !isDigest(f.SHA256) {
			p.problem("%.200s: sha256 is %.80q: expected 64 hex digits", path, f.SHA256)
		}
	}
	return f
}

func isDigest(s string) bool { return len(s) == 64 && strings.TrimLeft(s, "0123456789abcdef") == "" }
