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

// The folder windows holds what takes the place of all but the data there.
//
//go:embed example windows
var example embed.FS

// Release is the built-in release around one program.
type Release struct {
	Program  string // the path of a rulith binary
	Version  string
	Platform string // like "linux/amd64"
}

func (r Release) forWindows() bool { return strings.HasPrefix(r.Platform, "windows/") }

// ProgramName is the program's name in the release.
func (r Release) ProgramName() string {
	if r.forWindows() {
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

// Serves says whether m starts the built-in Worker. A release can also carry
// the program only to be its supervisor.
func Serves(m *manifest.Manifest) bool {
	worker, _ := m.Role("worker")
	return strings.TrimSuffix(worker.Program, ".exe") == Release{}.ProgramName()
}

// Open reads a file that the manifest lists.
func (r Release) Open(name string) (fs.File, error) {
	if name == r.ProgramName() {
		return os.Open(r.Program)
	}
	return example.Open(r.source(name))
}

// source is where a file or folder of the release is embedded.
func (r Release) source(name string) string {
	if r.forWindows() && !strings.HasPrefix(name, ExampleData) {
		return "windows/" + name
	}
	return name
}

// Manifest lists every file, with its digest, size and executable bit.
func (r Release) Manifest() (*manifest.Manifest, error) {
	if err := manifest.CheckVersion(r.Version); err != nil {
		return nil, fmt.Errorf("this program cannot be a release: its %w", err)
	}
	m := &manifest.Manifest{Version: r.Version, Platform: r.Platform, Roles: r.Roles(), Files: map[string]manifest.File{}}
	names := []string{r.ProgramName(), ExampleTools}
	for _, dir := range []string{ExampleAdapters, ExampleData} {
		entries, err := example.ReadDir(r.source(dir))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	for _, name := range names {
		if err := r.list(m, name); err != nil {
			return nil, err
		}
	}
	return m, nil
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
