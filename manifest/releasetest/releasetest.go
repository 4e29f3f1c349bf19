// Package releasetest makes real releases for tests: signed with real keys, and
// staged by the code that users run. A file that starts with "#!" is executable.
package releasetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/testcheck"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// Dir writes files, named with slashes, into a new folder.
func Dir(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		testcheck.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testcheck.Must(t, os.WriteFile(path, []byte(content), mode(content)))
	}
	return dir
}

// Signed makes a .tar.gz that a new key has signed. A manifest among the files
// gives its roles and requirements.
func Signed(t testing.TB, version string, files map[string]string) (archive, publicKeyFile string) {
	t.Helper()
	text := Manifest(t, version, files)
	// A seal is an ordinary key whose private half is dropped, without the cost of encrypting it.
	bundle, pin, err := trust.SealBytes(text)
	testcheck.Must(t, err)
	publicKeyFile = filepath.Join(t.TempDir(), "release.pub")
	testcheck.Must(t, os.WriteFile(publicKeyFile, []byte(pin.PublicKey), 0o644))
	archive, _ = writeArchive(t, files, map[string]string{manifest.FileName: string(text), manifest.BundleName: string(bundle)})
	return archive, publicKeyFile
}

// Manifest lists files.
func Manifest(t testing.TB, version string, files map[string]string) []byte {
	t.Helper()
	m := &manifest.Manifest{}
	if text, ok := files[manifest.FileName]; ok {
		var err error
		m, err = manifest.Parse([]byte(text))
		testcheck.Must(t, err)
	}
	m.Version, m.Files = version, map[string]manifest.File{}
	for name, content := range files {
		if name != manifest.FileName {
			m.Files[name] = manifest.File{SHA256: digest([]byte(content)), Size: new(int64(len(content))), Executable: mode(content) == 0o755}
		}
	}
	return m.Encode()
}

// Install makes files the sealed release 1.0.0 of l, with the Node on the PATH
// and no service. Each call makes a new folder, and switches the record to it.
func Install(t testing.TB, l folders.Layout, files map[string]string) *installed.Record {
	t.Helper()
	archive, sum := writeArchive(t, files, map[string]string{manifest.FileName: string(Manifest(t, "1.0.0", files))})
	testcheck.Must(t, os.MkdirAll(l.Home, 0o700))
	testcheck.Must(t, os.MkdirAll(l.Releases(), 0o755))
	dir, err := os.MkdirTemp(l.Releases(), "1.0.0-")
	testcheck.Must(t, err)
	testcheck.Must(t, os.Remove(dir))
	// An ordinary user's t.TempDir cannot remove read-only folders.
	t.Cleanup(func() { testcheck.Must(t, release.Remove(dir)) })
	v, err := release.Stage(t.Context(), archive, dir, release.Policy{SHA256: sum}, nil)
	testcheck.Must(t, err)

	s := v.Summary()
	r := &installed.Record{Service: installed.ServiceNone, Current: installed.Release{
		Folder: filepath.Base(dir), Version: s.Version, Digest: s.Digest,
		Source: archive, SourceSHA256: sum, Seal: &s.Signer, InstalledAt: time.Now().UTC(),
	}}
	if v.Manifest().NeedsNode() {
		r.Node, err = exec.LookPath("node")
		testcheck.Must(t, err)
	}
	testcheck.Must(t, r.Save(l))
	return r
}

// writeArchive puts papers first, as `rulith release pack` does.
func writeArchive(t testing.TB, files, papers map[string]string) (path, sum string) {
	t.Helper()
	files = maps.Clone(files)
	delete(files, manifest.FileName)
	var data bytes.Buffer
	deflater := gzip.NewWriter(&data)
	w := tar.NewWriter(deflater)
	for _, group := range []map[string]string{papers, files} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			content := group[name]
			testcheck.Must(t, w.WriteHeader(&tar.Header{Name: "package/" + name, Size: int64(len(content)), Mode: int64(mode(content))}))
			_, err := w.Write([]byte(content))
			testcheck.Must(t, err)
		}
	}
	testcheck.Must(t, w.Close())
	testcheck.Must(t, deflater.Close())
	path = filepath.Join(t.TempDir(), "release.tar.gz")
	testcheck.Must(t, os.WriteFile(path, data.Bytes(), 0o644))
	return path, digest(data.Bytes())
}

func mode(content string) os.FileMode {
	if strings.HasPrefix(content, "#!") {
		return 0o755
	}
	return 0o644
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
