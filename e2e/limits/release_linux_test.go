package limits

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/blockgzip"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// publisher has signed one manifest.
type publisher struct{ manifest, bundle, key string }

func sign(t testing.TB, text string) publisher {
	bundle, pin, err := trust.SealBytes([]byte(text))
	must(t, err)
	return publisher{text, string(bundle), write(t, filepath.Join(t.TempDir(), "key.pub"), pin.PublicKey)}
}

func small(t testing.TB) publisher {
	return sign(t, string(releasetest.Manifest(t, "1.0.0", map[string]string{"a": ""})))
}

func (p publisher) papers(t testing.TB) []byte {
	return gz(t, file(t, manifest.FileName, p.manifest), file(t, manifest.BundleName, p.bundle))
}

func saved(t testing.TB, parts ...[]byte) string {
	return write(t, filepath.Join(t.TempDir(), "release"), string(slices.Concat(parts...)))
}

func TestArchives(t *testing.T) {
	p, stranger := small(t), small(t)
	signed, end := p.papers(t), zeros(t, 1024)
	declared := func(name string, size int64) []byte { return gz(t, header(t, tar.Header{Name: name, Size: size})) }
	full := func(name string, size int) []byte { return append(declared(name, int64(size)), zeros(t, size)...) }
	var emptyMember bytes.Buffer
	must(t, blockgzip.NewWriter(&emptyMember).Close())
	bomb, folder := full("bomb", 512*mib), header(t, tar.Header{Name: "d/", Typeflag: tar.TypeDir})
	deep := strings.Repeat("/A", 500)

	// read is how much of the archive a refusal may need; all is the whole of it.
	const all = -1
	for _, c := range []struct {
		name, limit string
		read        int64
		parts       [][]byte
	}{
		{"a byte too many", "more than 4 GiB", 0, [][]byte{gz(t, file(t, "a", "a")), full("b", 4*gib)}},
		{"a petabyte", "more than 4 GiB", 0, [][]byte{declared("a", 1<<50), zeros(t, 8*gib)}},
		{"a sparse petabyte", "more than 4 GiB", 0, [][]byte{gz(t, sparse(t, "a", 1<<50))}},
		{"sparse files that add up", "more than 4 GiB", 0, [][]byte{gz(t, sparse(t, "a", 2*gib), sparse(t, "b", 2*gib+1))}},
		{"a file too many", "200000 files", all, [][]byte{times(t, manifest.MaxFiles+1, file(t, "a", "")), end}},
		{"ten million folders", "200000 folders", 2 * mib, [][]byte{times(t, 10_000_000, folder)}},
		{"a manifest a byte too long", "larger than 64 MiB", 0, [][]byte{full(manifest.FileName, 64*mib+1)}},
		{"a manifest of 4 GiB", "larger than 64 MiB", 0, [][]byte{full(manifest.FileName, 4*gib)}},
		{"a bundle a byte too long", "larger than 1 MiB", 0, [][]byte{full(manifest.BundleName, mib+1)}},
		{"a bundle of 4 GiB", "larger than 1 MiB", 0, [][]byte{full(manifest.BundleName, 4*gib)}},
		{"a nested bundle", "bundle", 0, [][]byte{publisher{manifest: p.manifest, bundle: strings.Repeat("[", mib)}.papers(t), bomb}},
		{"a bundle of many keys", "bundle", 0, [][]byte{publisher{manifest: p.manifest, bundle: "{" + keys(mib) + "}"}.papers(t), bomb}},
		{"a path a byte too long", "limit of 1024 bytes", 0, [][]byte{signed, gz(t, file(t, strings.Repeat("a/", 512)+"a", "")), end}},
		{"a name a byte too long", "limit of 255 bytes", 0, [][]byte{signed, gz(t, file(t, strings.Repeat("a", 256), "")), end}},

		{"no manifest", "has no " + manifest.FileName, all, [][]byte{bomb, end}},
		{"no signature", "is not signed", all, [][]byte{gz(t, file(t, manifest.FileName, p.manifest)), bomb, end}},
		{"a stranger's signature first", "key", 0, [][]byte{stranger.papers(t), full("bomb", 3*gib), end}},
		{"a stranger's signature last", "key", all, [][]byte{bomb, stranger.papers(t), end}},
		{"an unlisted bomb after the signature", "over 256 MiB", 0, [][]byte{signed, full("bomb", 3*gib), end}},
		{"an unlisted bomb before the signature", "over 256 MiB", all, [][]byte{bomb, signed, end}},
		{"long names after the signature", "16 MiB of names", all, [][]byte{signed, named(t, 20_000, strings.Repeat(strings.Repeat("A", 250)+"/", 4)+number), end}},
		{"deep folders after the signature", "16 MiB of names", 0, [][]byte{signed, named(t, 3000, number+deep), end}},
		{"deep folders and no signature", "has no " + manifest.FileName, all, [][]byte{named(t, 3000, number+deep), end}},

		{"a pax header of 4 GiB", "1 MiB", 0, [][]byte{gz(t, extension(t, tar.TypeXHeader, 4*gib, "")), zeros(t, 4*gib)}},
		{"a long name of 4 GiB", "1 MiB", 0, [][]byte{gz(t, extension(t, tar.TypeGNULongName, 4*gib, "")), zeros(t, 4*gib)}},
		{"endless long names", "16 MiB of headers", 0, [][]byte{times(t, 8_000_000, extension(t, tar.TypeGNULongName, 1, "a"))}},
		{"endless long names after a folder with a size", "16 MiB of headers", 0, [][]byte{
			gz(t, header(t, tar.Header{Name: "d/", Typeflag: tar.TypeDir, Size: 1 << 50})), times(t, 8_000_000, extension(t, tar.TypeGNULongName, 1, "a")),
		}},
		{"padding", "16 MiB of headers", 0, [][]byte{signed, gz(t, file(t, "a", ""), make([]byte, 17*mib))}},
		{"empty gzip members", "16 MiB of headers", 16 * mib, [][]byte{signed, bytes.Repeat(gz(t), 2_000_000)}},
		{"empty members as pack writes them", "16 MiB of headers", 16 * mib, [][]byte{bytes.Repeat(emptyMember.Bytes(), 1_000_000)}},
		{"empty deflate blocks", "16 MiB of headers", 16 * mib, [][]byte{end[:10], idle(32 * mib)}},

		{"a zip a byte too large", "more than 4 GiB", 0, [][]byte{zipOf(t, zip.FileHeader{Name: "a", UncompressedSize64: 2*gib + 1}, idle(0), 2)}},
		{"a zip that hides its size", "is damaged", 0, [][]byte{zipOf(t, zip.FileHeader{Name: manifest.FileName, UncompressedSize64: 1}, deflated(t, 8192), 1)}},
		{"a zip with no manifest", "has no " + manifest.FileName, 0, [][]byte{zipOf(t, zip.FileHeader{Name: "a", UncompressedSize64: 3 * gib}, deflated(t, 3072), 1)}},
		{"overlapping zip entries", "overlap", 0, [][]byte{zipOf(t, zip.FileHeader{Name: "a", UncompressedSize64: gib}, deflated(t, 1024), 10_000)}},
		{"overlapping zip entries that hold nothing", "overlap", 0, [][]byte{zipOf(t, zip.FileHeader{Name: "a"}, idle(8*mib), 20_000)}},
		{"a zip of empty deflate blocks", "16 MiB of headers", 0, [][]byte{zipOf(t, zip.FileHeader{Name: "a"}, idle(17*mib), 1)}},
		{"a zip entry too many", "200000 files", all, [][]byte{zipOf(t, zip.FileHeader{Name: "a"}, nil, manifest.MaxFiles+1)}},
		{"a million zip entries", "200000 files", 19 * mib, [][]byte{zipOf(t, zip.FileHeader{Name: "a"}, nil, 1_400_000)}},
		{"a zip index of 100 MiB", "larger than 64 MiB", 64 * mib, [][]byte{zipOf(t, zip.FileHeader{Name: filler}, nil, 3200)}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			a, source := newAccount(t), saved(t, c.parts...)
			if c.read == all {
				info, err := os.Stat(source)
				must(t, err)
				c.read = info.Size()
			}
			a.run("verify", source, "--key", p.key).refuses(4, c.limit, c.read)
			a.run("install", source, "--key", p.key, "--no-service").refuses(4, c.limit, c.read)
			a.holdsNothing()
		})
	}
}

func TestANameDoesNotKeepItsHeaderInMemory(t *testing.T) {
	t.Parallel()
	p := small(t)
	entries := numbered(t, 30_000, append(pax(t, "path="+number, "comment="+filler[:3000]), file(t, "x", "")...))
	if o := newAccount(t).run("verify", saved(t, p.papers(t), entries, zeros(t, 1024)), "--key", p.key).ends(4, "unlisted  029999"); o.peak > 90*mib {
		t.Errorf("a peak of %d MiB", o.peak/mib)
	}
}

func TestAnArchiveIsMeasuredBeforeItIsHashed(t *testing.T) {
	for _, size := range []int64{6*gib + 1, 1 << 40} {
		newAccount(t).run("verify", grown(t, saved(t), size), "--sha256", strings.Repeat("0", 64)).refuses(4, "larger than 6 GiB", 0)
	}
}

func TestATrustedDigestLiftsNoLimit(t *testing.T) {
	t.Parallel()
	for limit, data := range map[string][]byte{
		"200000 folders":              named(t, 3000, number+strings.Repeat("/a", 100)),
		"manifest larger than 64 MiB": named(t, 63_000, "t/"+strings.Repeat(strings.Repeat("a", 250)+"/", 4)+number),
	} {
		newAccount(t).run("verify", saved(t, data), "--sha256", fmt.Sprintf("%x", sha256.Sum256(data))).refuses(4, limit, 2*int64(len(data)))
	}
}

func TestASignatureLiftsNoLimit(t *testing.T) {
	t.Parallel()
	opening, digest := `{"schema":"`+manifest.Schema+`",`, strings.Repeat("0", 64)
	listing := func(n int, format, more string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, `,"`+format+`":{"sha256":"%s"%s}`, i, digest, more)
		}
		return opening + `"files":{` + b.String()[1:] + "}}"
	}
	for limit, text := range map[string]string{
		"limit of 200000 files":   listing(manifest.MaxFiles+1, "%d", ""),
		"limit of 4 GiB":          listing(1, "%d", `,"size":4294967297`),
		"depth":                   opening + `"x":` + strings.Repeat("[", 16*mib),
		"args is larger":          opening + `"roles":{"agent":{"script":"a","args":[` + strings.Repeat(`"",`, 20*mib) + `""]}}}`,
		"limit of 200000 folders": listing(10_000, "%d"+strings.Repeat("/A", 500), ""),
		"limit of 200000 keys":    opening + keys(60*mib) + "}",
	} {
		t.Run(limit, func(t *testing.T) {
			p := sign(t, text)
			dir := releasetest.Dir(t, map[string]string{manifest.FileName: p.manifest, manifest.BundleName: p.bundle})
			newAccount(t).run("verify", dir, "--key", p.key).refuses(4, limit, int64(len(text)))
		})
	}
}

func TestFolders(t *testing.T) {
	t.Parallel()
	a, p := newAccount(t), sign(t, `{"schema":"`+manifest.Schema+`","files":{"a":{"sha256":"`+strings.Repeat("0", 64)+`"}}}`)
	for _, c := range []struct {
		name, limit string
		size        int64
	}{{"a", "4 GiB", 4 * gib}, {manifest.FileName, "64 MiB", 64 * mib}, {manifest.BundleName, "1 MiB", mib}} {
		for _, size := range []int64{c.size + 1, 1 << 40} {
			dir := releasetest.Dir(t, map[string]string{"a": "", manifest.FileName: p.manifest, manifest.BundleName: p.bundle})
			grown(t, filepath.Join(dir, c.name), size)
			a.run("install", dir, "--key", p.key, "--no-service").refuses(4, c.limit, 0)
		}
	}
	a.holdsNothing()
}

func TestPackingAndCrowdedFolders(t *testing.T) {
	t.Parallel()
	a, key := newAccount(t), filepath.Join(t.TempDir(), "publisher")
	a.run("release", "keygen", "--out", key).ends(0)
	for _, c := range []struct {
		name, limit string
		size, read  int64
	}{{"a", "4 GiB", 4*gib + 1, 0}, {"a", "4 GiB", 1 << 40, 0}, {manifest.FileName, "64 MiB", 64*mib + 1, 64 * mib}, {manifest.FileName, "64 MiB", gib, 64 * mib}} {
		dir := t.TempDir()
		grown(t, write(t, filepath.Join(dir, c.name), ""), c.size)
		a.run("release", "pack", dir, "--version", "1.0.0", "--key", key+".key", "--out", "out.tar.gz").refuses(4, c.limit, c.read)
	}

	p := small(t)
	crowded := releasetest.Dir(t, map[string]string{manifest.FileName: p.manifest, manifest.BundleName: p.bundle})
	var original string
	for i := range manifest.MaxFiles + 1 {
		// Links are made faster than files, but ext4 gives a file at most 65,000.
		if path := fmt.Sprint(crowded, "/", i); i%50_000 == 0 {
			original = write(t, path, "")
		} else {
			must(t, os.Link(original, path))
		}
	}
	a.run("install", crowded, "--key", p.key, "--no-service").refuses(4, "200000 files", 0)
	a.run("release", "pack", crowded, "--version", "1.0.0", "--key", key+".key", "--out", "out.tar.gz").refuses(4, "200000 files", 0)
	a.holdsNothing()
}

// hollow empties each large file, so that a download takes no room. Its next write leaves a hole behind it.
func (a account) hollow() {
	_ = filepath.Walk(a.home, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Size() > mib {
			_ = os.Truncate(path, 0) // it may be gone by now
		}
		return nil
	})
}

func TestDownloads(t *testing.T) {
	t.Parallel()
	a, key := newAccount(t), small(t).key
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
			return
		}
		if r.URL.Path == "/endless" {
			for sent := 0; sent < 5*gib && r.Context().Err() == nil; sent += 32 * mib {
				_, _ = io.CopyN(w, endless{}, 32*mib)
				a.hollow()
			}
			return
		}
		w.Header().Set("Content-Length", r.URL.Path[1:])
		pour(w)
	}))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	a.env = append(a.env, "SSL_CERT_FILE="+saved(t, authority), "SSL_CERT_DIR="+t.TempDir())
	for _, size := range []int64{4*gib + 1, 1 << 50} {
		a.run("install", fmt.Sprint(server.URL, "/", size), "--key", key, "--no-service").refuses(4, "limit of 4 GiB", 0)
	}
	if o := a.run("install", server.URL+"/endless", "--key", key, "--no-service").ends(4, "limit of 4 GiB"); o.written > 4*gib+slack {
		t.Errorf("%d MiB of a download of no declared length were written", o.written/mib)
	}
	a.run("install", server.URL+"/loop", "--key", key, "--no-service").refuses(1, "more than 10 times", 0)
	a.holdsNothing()
}
