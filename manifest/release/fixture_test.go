package release_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

func sample() map[string]string {
	return map[string]string{
		"package.json":           `{"name":"sample","version":"2.3.4"}`,
		"agent/rulith-agent.mjs": "agent",
		"bin/run":                "#!/bin/sh\n",
		"empty":                  "",
		"lib/big":                strings.Repeat("0123456789abcdef", 16<<10), // a whole number of read buffers
		"lib/" + strings.Repeat("long", 40) + "/é.js": "long",
		"agent/" + manifest.FileName:                  "a nested manifest is a file like any other",
	}
}

// signed is files with their manifest and signature, and the policy that accepts them.
func signed(t testing.TB, files map[string]string) (map[string]string, release.Policy) {
	text := releasetest.Manifest(t, "1.4.0", files)
	bundle, pin, err := trust.SealBytes(text)
	must(t, err)
	pin.Kind = trust.Key
	files = maps.Clone(files)
	files[manifest.FileName], files[manifest.BundleName] = string(text), string(bundle)
	return files, release.Policy{Trust: trust.Set{pin}}
}

type member struct {
	name, content string
	kind          byte
}

// members puts the manifest and its signature first or last.
func members(files map[string]string, top string, papersFirst bool) []member {
	var papers, others []member
	for _, name := range slices.Sorted(maps.Keys(files)) {
		m := member{top + name, files[name], tar.TypeReg}
		if name == manifest.FileName || name == manifest.BundleName {
			papers = append(papers, m)
		} else {
			others = append(others, m)
		}
	}
	if papersFirst {
		return append(papers, others...)
	}
	return append(others, papers...)
}

func tarOf(t testing.TB, all []member) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, m := range all {
		must(t, w.WriteHeader(&tar.Header{Name: m.name, Typeflag: m.kind, Size: int64(len(m.content)), Mode: 0o644}))
		_, err := w.Write([]byte(m.content))
		must(t, err)
	}
	must(t, w.Close())
	return data.Bytes()
}

func gzipOf(t testing.TB, plain []byte) []byte {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, err := w.Write(plain)
	must(t, err)
	must(t, w.Close())
	return data.Bytes()
}

func zipOf(t testing.TB, all []member) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, m := range all {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate}
		if m.kind == tar.TypeSymlink {
			header.SetMode(fs.ModeSymlink)
		}
		out, err := w.CreateHeader(header)
		must(t, err)
		_, err = out.Write([]byte(m.content))
		must(t, err)
	}
	must(t, w.Close())
	return data.Bytes()
}

// save uses a name that says nothing of the format.
func save(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "download")
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// accept stages source, and checks that the result is files and verifies again.
func accept(t *testing.T, source string, p release.Policy, files map[string]string) *release.Verified {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "staged")
	t.Cleanup(func() { must(t, release.Remove(dir)) })
	v, err := release.Stage(t.Context(), source, dir, p, nil)
	must(t, err)
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
			t.Errorf("%s is not as it was packed: %v", name, err)
		}
	}
	again, err := release.VerifyDir(t.Context(), dir, trust.Set{v.Summary().Signer})
	must(t, err)
	inspected, _, err := release.Inspect(t.Context(), source, p, nil)
	must(t, err)
	if again.Summary() != v.Summary() || inspected.Digest != v.Summary().Digest {
		t.Errorf("staged %+v, verified %+v, inspected %+v", v.Summary(), again.Summary(), inspected)
	}
	return v
}

// refuse wants exit 4 with every cause, from Inspect and from Stage, and nothing left.
func refuse(t *testing.T, source string, p release.Policy, causes ...string) {
	t.Helper()
	_, _, err := release.Inspect(t.Context(), source, p, nil)
	wantFault(t, err, fault.Unverified, causes...)
	parent := t.TempDir()
	_, err = release.Stage(t.Context(), source, filepath.Join(parent, "staged"), p, nil)
	wantFault(t, err, fault.Unverified, causes...)
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, causes ...string) {
	t.Helper()
	if fault.CodeOf(err) != code {
		t.Fatalf("exit %d, want %d: %v", fault.CodeOf(err), code, err)
	}
	for _, cause := range causes {
		if text := fault.From(err).Text(); !strings.Contains(text, cause) {
			t.Errorf("%q is not named in:\n%.2000s", cause, text)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(fault.From(err).Text())
	}
}
