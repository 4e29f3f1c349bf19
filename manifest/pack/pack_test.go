package pack

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(fault.From(err).Text())
	}
}

func testKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) }

func keyPEM() string { return string(must(cryptoutils.MarshalPrivateKeyToPEM(testKey()))) }

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func options(t *testing.T, files map[string]string) Options {
	signer := must(trust.LoadSigner(filepath.Join(folder(t, map[string]string{"key": keyPEM()}), "key"), nil))
	return Options{Dir: folder(t, files), Version: "1.2.3", Out: filepath.Join(t.TempDir(), "r.tar.gz"), Signer: signer}
}

func refused(t *testing.T, o Options, causes ...string) {
	t.Helper()
	_, err := Pack(t.Context(), o)
	if fault.CodeOf(err) != fault.Unverified {
		t.Fatalf("got %v, want exit 4", err)
	}
	text := strings.Join(strings.Fields(fault.From(err).Text()), " ")
	for _, cause := range causes {
		if !strings.Contains(text, cause) {
			t.Errorf("no %q in: %s", cause, text)
		}
	}
	if left := must(os.ReadDir(filepath.Dir(o.Out))); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// packed packs, checks the signed manifest against the actual tarball, and returns it.
func packed(t *testing.T, o Options) *manifest.Manifest {
	t.Helper()
	result := must(Pack(t.Context(), o))
	data := must(os.ReadFile(o.Out))
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(data))))
	var front [2][]byte
	for i, name := range []string{manifest.FileName, manifest.BundleName} {
		if got := must(archive.Next()).Name; got != name {
			t.Fatalf("entry %d is %s, want %s", i, got, name)
		}
		front[i] = must(io.ReadAll(archive))
	}
	must(trust.Set{o.Signer.Pin()}.Verify(front[0], front[1]))
	m := must(manifest.Parse(front[0]))

	actual := map[string]manifest.File{}
	for h, err := archive.Next(); err != io.EOF; h, err = archive.Next() {
		check(err)
		if _, twice := actual[h.Name]; twice || h.Typeflag != tar.TypeReg {
			t.Errorf("%s: repeated, or not a regular file", h.Name)
		}
		actual[h.Name] = manifest.File{SHA256: sum(string(must(io.ReadAll(archive)))), Size: &h.Size, Executable: h.Mode == 0o755}
	}
	if !reflect.DeepEqual(actual, m.Files) {
		t.Errorf("the tarball holds %v, the manifest lists %v", actual, m.Files)
	}
	if result.SHA256 != sum(string(data)) || result.Digest != sum(string(front[0])) || result.Files != len(actual) {
		t.Errorf("result: %+v", result)
	}
	return m
}

func TestManifestMatchesTarball(t *testing.T) {
	files := map[string]string{
		"agent/rulith-agent.mjs": "agent", "empty": "", "é/" + strings.Repeat("long", 50): strings.Repeat("0123456789", 300_000),
		"lib/.bin/kept": "1", "lib/" + manifest.FileName: "nested",
		"node_modules/.bin/a": "", "node_modules/a/node_modules/.bin/b": "", manifest.BundleName: "stale",
	}
	o := options(t, files)
	m := packed(t, o)
	for name, f := range m.Files {
		if f.SHA256 != sum(files[name]) || strings.Contains(name, "node_modules") {
			t.Errorf("%s: %v", name, f)
		}
	}
	if len(m.Files) != 5 || m.Version != "1.2.3" {
		t.Errorf("%s", m.Encode())
	}
	if _, err := os.Stat(filepath.Join(o.Dir, manifest.FileName)); err == nil {
		t.Error("the folder was changed")
	}
}

// Ed25519 signs without randomness, so here even the archives are the same.
func TestSameInputSameArchive(t *testing.T) {
	files := map[string]string{"a": "1", "b/c": "2", "b.d": "3"}
	first, second := options(t, files), options(t, files)
	check(os.Chtimes(filepath.Join(second.Dir, "a"), time.Unix(5, 0), time.Unix(5, 0)))
	check(os.Chmod(filepath.Join(second.Dir, "a"), 0o600))
	second.Out = filepath.Join(second.Dir, "dist", "r.tar.gz")
	want := must(Pack(t.Context(), first)).SHA256
	for range 2 {
		if got := must(Pack(t.Context(), second)).SHA256; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		check(os.WriteFile(filepath.Join(second.Dir, "dist", ".r.tar.gz.rulith-tmp-1"), nil, 0o600))
	}
}

func TestExistingManifest(t *testing.T) {
	o := options(t, map[string]string{"a": "1", "b": "2", "w": "3", "unlisted": "4", manifest.FileName: `{"schema":"` + manifest.Schema + `",
		"version":"0.1.0", "platform":"linux/arm64", "source":"here", "requires":{"node":">=20"}, "roles":{"worker":{"program":"w"}},
		"files":{"a":{"sha256":"` + sum("1") + `","executable":true}, "b":{"sha256":"` + sum("2") + `"}}}`})
	m := packed(t, o)
	if m.Version != "1.2.3" || m.Platform != "linux/arm64" || m.Requires.Node != ">=20" || len(m.Files) != 4 ||
		!m.Files["a"].Executable || !m.Files["w"].Executable || !bytes.Contains(m.Encode(), []byte(`"source": "here"`)) {
		t.Errorf("%s", m.Encode())
	}

	check(os.WriteFile(filepath.Join(o.Dir, "a"), []byte("9"), 0o644))
	for _, path := range []string{o.Out, filepath.Join(o.Dir, "b"), filepath.Join(o.Dir, "w")} {
		check(os.Remove(path))
	}
	refused(t, o, "changed a", "missing b", "missing w: roles.worker")
	refused(t, options(t, map[string]string{manifest.FileName: "{"}), "line 1")
	refused(t, options(t, map[string]string{manifest.FileName: `{"schema":"` + manifest.Schema + `","requires":{"node":"new"},"files":{}}`}),
		"requires.node", "holds no files")
}

func TestAllow(t *testing.T) {
	o := options(t, map[string]string{"a/test.pem": keyPEM(), ".env": "A=1"})
	o.Allow = []string{"./a/test.pem", "a"}
	refused(t, o, "secret .env", "--allow .env")
	o.Allow = append(o.Allow, filepath.Join(o.Dir, ".env"))
	if got := must(Pack(t.Context(), o)).Allowed; !slices.Equal(got, []string{".env", "a/test.pem"}) {
		t.Errorf("allowed %v", got)
	}
}

func TestFailedWriteKeepsTheOldArchive(t *testing.T) {
	o := options(t, map[string]string{"a": "12"})
	old := must(Pack(t.Context(), o)).SHA256
	contents := must(Describe(t.Context(), o))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := writeArchive(stopped, o, contents, nil); err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("interrupted: %v", err)
	}
	for _, changed := range []string{"21", "1", "123"} {
		check(os.WriteFile(filepath.Join(o.Dir, "a"), []byte(changed), 0o644))
		if _, err := writeArchive(t.Context(), o, contents, nil); err == nil || !strings.Contains(err.Error(), "a: it changed") {
			t.Errorf("%s: %v", changed, err)
		}
	}
	if sum(string(must(os.ReadFile(o.Out)))) != old || len(must(os.ReadDir(filepath.Dir(o.Out)))) != 1 {
		t.Error("the old archive was changed, or a part of a new one was left")
	}
}

func TestHistoryIsLeftOut(t *testing.T) {
	o := options(t, map[string]string{
		".git/config": "url = https://me:password@example.com/app", "vendor/lib/.git": "gitdir: elsewhere",
		".hg/hgrc": "", ".svn/wc.db": "", ".gitignore": "", ".github/ci.yml": "",
	})
	files := slices.Sorted(maps.Keys(packed(t, o).Files))
	if want := []string{".github/ci.yml", ".gitignore"}; !slices.Equal(files, want) {
		t.Errorf("packed %q, want %q", files, want)
	}
	leftOut := must(Describe(t.Context(), o)).LeftOut
	if want := []string{".git", ".hg", ".svn", "vendor/lib/.git"}; !slices.Equal(leftOut, want) {
		t.Errorf("reported %q as left out, want %q", leftOut, want)
	}
}
