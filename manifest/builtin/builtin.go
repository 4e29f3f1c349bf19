// Package builtin describes the release that needs no download: one rulith
// program, which is both Agent and Worker, and the files of the example.
//
// The same program and version always give the same manifest. `rulith install`
// seals it; a publisher can write the same files out and sign them instead.
package builtin

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/rulith-dev/rulith/manifest"
)

// Where the example lies in the release.
const (
	ExampleAdapters = "example/adapters"
	ExampleData     = "example/data"
	ExampleTools    = "example/worker-tools.json"
)

//go:embed example
var example embed.FS

// Release is the built-in release around one program.
type Release struct {
	Program  string // the path of a rulith binary
	Version  string
	Platform string // like "linux/amd64"
}

// ProgramName is the program's name in the release.
func (r Release) ProgramName() string {
	if strings.HasPrefix(r.Platform, "windows/") {
		return "bin/rulith.exe"
	}
	return "bin/rulith"
}

// Roles says how the program is started as each role.
func (r Release) Roles() map[string]manifest.Role {
	return map[string]manifest.Role{
		"agent":  {Program: r.ProgramName(), Args: []string{"role", "agent"}},
		"worker": {Program: r.ProgramName(), Args: []string{"role", "worker"}},
	}
}

// Open reads a file that the manifest lists.
func (r Release) Open(name string) (fs.File, error) {
	if name == r.ProgramName() {
		return os.Open(r.Program)
	}
	return example.Open(name)
}

// Manifest lists every file, with its digest, size and executable bit.
func (r Release) Manifest() (*manifest.Manifest, error) {
	if err := manifest.CheckVersion(r.Version); err != nil {
		return nil, fmt.Errorf("this program cannot be a release: its %w", err)
	}
	m := &manifest.Manifest{Version: r.Version, Platform: r.Platform, Roles: r.Roles(), Files: map[string]manifest.File{}}
	if err := r.list(m, r.ProgramName()); err != nil {
		return nil, err
	}
	return m, fs.WalkDir(example, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return r.list(m, name)
	})
}

func (r Release) list(m *manifest.Manifest, name string) error {
	f, err := r.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, f)
	// Embedded files, like those of a Go module, carry no mode.
	executable := name == r.ProgramName() || path.Ext(name) == ".sh"
	m.Files[name] = manifest.File{SHA256: hex.EncodeToString(sum.Sum(nil)), Size: &size, Executable: executable}
	return err
}
