package release_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/releasetest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// eachShape hands files to check in every format, order and nesting.
func eachShape(t *testing.T, files map[string]string, check func(t *testing.T, source string)) {
	for _, top := range []string{"", "package/"} {
		for _, first := range []bool{true, false} {
			all := members(files, top, first)
			for format, data := range map[string][]byte{"tar": tarOf(t, all), "tgz": gzipOf(t, tarOf(t, all)), "zip": zipOf(t, all)} {
				t.Run(fmt.Sprintf("%s top=%q first=%v", format, top, first), func(t *testing.T) { check(t, save(t, data)) })
			}
		}
		nested := map[string]string{}
		for name, content := range files {
			nested[top+name] = content
		}
		t.Run("folder "+top, func(t *testing.T) { check(t, releasetest.Dir(t, nested)) })
	}
}

func TestEveryShapeIsAccepted(t *testing.T) {
	files, p := signed(t, sample())
	eachShape(t, files, func(t *testing.T, source string) {
		v := accept(t, source, p, files)
		if s := v.Summary(); s.Version != "1.4.0" || s.Files != len(sample()) || s.Signer != p.Trust[0] {
			t.Errorf("summary %+v", s)
		}
		if path, err := v.Path("bin/run"); err != nil || path != filepath.Join(v.Dir(), "bin", "run") {
			t.Errorf("Path: %s, %v", path, err)
		}
		if _, err := v.Path("../bin/run"); err == nil {
			t.Error("Path gave a file that is not listed")
		}
	})
}

func TestEveryCauseIsNamed(t *testing.T) {
	files, p := signed(t, sample())
	files["agent/rulith-agent.mjs"] = "Agent"
	files["lib/big"] += "x"
	files["extra/x.js"] = "x"
	delete(files, "empty")
	eachShape(t, files, func(t *testing.T, source string) {
		refuse(t, source, p, "release 1.4.0 does not match its manifest\n"+
			"  changed   agent/rulith-agent.mjs\n  changed   lib/big\n  missing   empty\n  unlisted  extra/x.js\nhint:")
	})
}

func TestOnlyATrustedSignatureIsAccepted(t *testing.T) {
	files, p := signed(t, sample())
	_, stranger := signed(t, sample())
	eachShape(t, files, func(t *testing.T, source string) {
		refuse(t, source, stranger)
		refuse(t, source, release.Policy{})
	})

	detached := p
	detached.Bundle = save(t, []byte(files[manifest.BundleName]))
	files[manifest.BundleName] = "{}"
	eachShape(t, files, func(t *testing.T, source string) { accept(t, source, detached, sample()) })
	delete(files, manifest.BundleName)
	eachShape(t, files, func(t *testing.T, source string) {
		refuse(t, source, p, "is not signed")
		accept(t, source, detached, sample())
	})
	refuse(t, releasetest.Dir(t, files), release.Policy{Trust: p.Trust, Bundle: save(t, nil)}, "it is empty")
	files[manifest.FileName] += " "
	eachShape(t, files, func(t *testing.T, source string) { refuse(t, source, detached) })
	delete(files, manifest.FileName)
	eachShape(t, files, func(t *testing.T, source string) { refuse(t, source, p, "has no artifact-manifest.json") })
}

func noise(n int) string {
	data := make([]byte, n)
	rand.Read(data)
	return string(data)
}

func TestAStrangersArchiveIsNotUnpacked(t *testing.T) {
	files, _ := signed(t, map[string]string{"a": noise(4 << 20)})
	_, stranger := signed(t, sample())
	for _, data := range [][]byte{gzipOf(t, tarOf(t, members(files, "top/", true))), zipOf(t, members(files, "", false))} {
		var read int64
		_, _, err := release.Inspect(t.Context(), save(t, data), stranger, func(done, _ int64) { read = done })
		wantFault(t, err, fault.Unverified)
		if read == 0 || read > 1<<20 {
			t.Errorf("read %d bytes before refusing", read)
		}
	}
}

func TestNothingIsWrittenBeforeTheSignatureHolds(t *testing.T) {
	files, p := signed(t, map[string]string{"a": noise(12 << 20), "b/c": noise(1 << 20)})
	_, stranger := signed(t, sample())
	for _, top := range []string{"", "top/"} {
		source, dir := save(t, tarOf(t, members(files, top, false))), filepath.Join(t.TempDir(), "staged")
		_, err := release.Stage(t.Context(), source, dir, stranger, func(int64, int64) {
			if written, _ := os.ReadDir(dir); len(written) > 0 {
				t.Fatalf("%v is written", written)
			}
		})
		wantFault(t, err, fault.Unverified)
		accept(t, source, p, files)
	}
}

func TestAnArchiveThatOpensWithItsSignatureIsReadOnce(t *testing.T) {
	files, p := signed(t, map[string]string{"a": noise(1 << 20)})
	dir, furthest := filepath.Join(t.TempDir(), "staged"), int64(0)
	t.Cleanup(func() { must(t, release.Remove(dir)) })
	_, err := release.Stage(t.Context(), save(t, tarOf(t, members(files, "top/", true))), dir, p, func(done, _ int64) {
		if done < furthest {
			t.Errorf("went back from %d to %d", furthest, done)
		}
		furthest = done
	})
	must(t, err)
}

func TestAnArchiveThatChangesAfterItsSignatureIsRefused(t *testing.T) {
	files, p := signed(t, map[string]string{"a": noise(1 << 20)})
	data := tarOf(t, members(files, "top/", false))
	source := save(t, data)
	data[len(data)/2]++
	_, err := release.Stage(t.Context(), source, filepath.Join(t.TempDir(), "staged"), p, func(done, total int64) {
		if done == total {
			must(t, os.WriteFile(source, data, 0o644))
		}
	})
	wantFault(t, err, fault.Unverified, "changed   a")
}

func TestAReleaseMayBeginWithAnotherInAFolder(t *testing.T) {
	inner, _ := signed(t, map[string]string{"x": "x"})
	files := map[string]string{"a/0": "0"}
	for name, content := range inner {
		files["a/"+name] = content
	}
	files, p := signed(t, files)
	accept(t, save(t, tarOf(t, members(files, "", false))), p, files)
}

func TestBadEntries(t *testing.T) {
	files, p := signed(t, sample())
	bad := map[string]member{
		"../out:":             {"../out", "x", tar.TypeReg},
		"../folder:":          {"../folder/", "", tar.TypeDir},
		"/abs:":               {"/abs", "x", tar.TypeReg},
		"a/../../b:":          {"a/../../b", "x", tar.TypeReg},
		"aux.js:":             {"aux.js", "x", tar.TypeReg},
		"what?:":              {"what?", "x", tar.TypeReg},
		"empty: duplicate":    {"empty", "", tar.TypeReg},
		"json: duplicate":     {manifest.FileName, "{}", tar.TypeReg},
		"EMPTY: collides":     {"EMPTY", "x", tar.TypeReg},
		"a file and a folder": {"bin/run/x", "x", tar.TypeReg},
		"link      soft":      {"soft", "", tar.TypeSymlink},
		"link      hard":      {"hard", "", tar.TypeLink},
		"device    tty":       {"tty", "", tar.TypeChar},
		"pipe      fifo":      {"fifo", "", tar.TypeFifo},
	}
	var causes []string
	together := members(files, "", true)
	for cause, m := range bad {
		causes, together = append(causes, cause), append(together, m)
		t.Run(cause, func(t *testing.T) {
			data := tarOf(t, append(members(files, "", false), m))
			refuse(t, save(t, data), p, cause)
			refuse(t, save(t, data), release.Policy{SHA256: digest(data)}, cause)
			if m.kind == tar.TypeReg || m.kind == tar.TypeSymlink {
				refuse(t, save(t, zipOf(t, append(members(files, "", false), m))), p, cause)
			}
		})
	}
	refuse(t, save(t, tarOf(t, together)), p, causes...)
}

func TestDamagedArchives(t *testing.T) {
	files, p := signed(t, sample())
	all := members(files, "", true)
	whole, zipped := gzipOf(t, tarOf(t, all)), zipOf(t, all)
	for _, data := range [][]byte{nil, whole[:5], whole[:len(whole)/2], whole[:len(whole)-1], whole[:len(whole)-8], zipped[:len(zipped)-30], tarOf(t, all)[:20000]} {
		refuse(t, save(t, data), p, "is truncated")
	}
	accept(t, save(t, slices.Concat(whole, make([]byte, 5000))), p, files)
	whole[len(whole)-6]++
	refuse(t, save(t, whole), p, "is damaged", "checksum")
	refuse(t, save(t, []byte("<html>404</html>")), p, "looks like a web page")
	refuse(t, save(t, []byte("text")), p, "is not a .tar.gz")
}

func TestZipsFromDesktops(t *testing.T) {
	files, p := signed(t, sample())
	all := append(members(files, "top/", false), member{"__MACOSX/top/._empty", "x", tar.TypeReg})
	for i := range all {
		all[i].name = strings.ReplaceAll(all[i].name, "/", `\`)
	}
	accept(t, save(t, zipOf(t, all)), p, files)
}

// declaring is all, and then only the header of one more file.
func declaring(t *testing.T, all []member, name string, size int64) string {
	data := tarOf(t, all)
	b := bytes.NewBuffer(data[:len(data)-1024])
	must(t, tar.NewWriter(b).WriteHeader(&tar.Header{Name: name, Size: size}))
	return save(t, b.Bytes())
}

func TestLimitsAreMetBeforeTheBytesAreRead(t *testing.T) {
	files, p := signed(t, sample())
	refuse(t, declaring(t, members(sample(), "", true), "huge", manifest.MaxBytes), p, "with huge", "more than 4 GiB")
	refuse(t, declaring(t, nil, manifest.FileName, manifest.MaxManifestBytes+1), p, "larger than 64 MiB")
	refuse(t, declaring(t, nil, manifest.BundleName, trust.MaxBundleBytes+1), p, "past a limit", "make it smaller")
	refuse(t, declaring(t, members(files, "", true), "bomb", 1<<30), p, "read no further", "unlisted  bomb")
	refuse(t, save(t, gzipOf(t, append(tarOf(t, members(files, "", true)), make([]byte, 17<<20)...))), p, "padding")

	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, name := range []string{"a", "b"} {
		_, err := w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: 3 << 30})
		must(t, err)
	}
	must(t, w.Close())
	refuse(t, save(t, data.Bytes()), p, "more than 4 GiB")

	for kind, cause := range map[byte]string{tar.TypeReg: "200000 files", tar.TypeDir: "200000 folders"} {
		header := tarOf(t, []member{{"same", "", kind}})[:512]
		_, _, err := release.Inspect(t.Context(), save(t, bytes.Repeat(header, manifest.MaxFiles+1)), p, nil)
		wantFault(t, err, fault.Unverified, cause)
	}
}

func TestADigestSeals(t *testing.T) {
	files := sample()
	for _, text := range []string{"", `{"schema":"` + manifest.Schema + `","files":{"empty":{"sha256":"` + digest(nil) + `"}}}`} {
		if text != "" {
			files[manifest.FileName] = text
		}
		for _, data := range [][]byte{gzipOf(t, tarOf(t, members(files, "package/", false))), zipOf(t, members(files, "", true))} {
			s := accept(t, save(t, data), release.Policy{SHA256: digest(data)}, sample()).Summary()
			if s.Signer.Kind != trust.Seal || s.Version != "2.3.4" || s.Files != len(sample()) {
				t.Errorf("summary %+v", s)
			}
			refuse(t, save(t, data), release.Policy{SHA256: digest(nil)}, "expected  "+digest(nil), "actual    "+digest(data))
		}
	}
	files["empty"] = "no longer"
	data := tarOf(t, members(files, "", true))
	refuse(t, save(t, data), release.Policy{SHA256: digest(data)}, "changed   empty")
}

func TestAKeyAndADigestMustBothHold(t *testing.T) {
	files, p := signed(t, sample())
	_, stranger := signed(t, sample())
	data := tarOf(t, members(files, "", true))
	if v := accept(t, save(t, data), release.Policy{Trust: p.Trust, SHA256: digest(data)}, files); v.Summary().Signer != p.Trust[0] {
		t.Error("the release is not its publisher's")
	}
	refuse(t, save(t, data), release.Policy{Trust: p.Trust, SHA256: digest(nil)})
	refuse(t, save(t, data), release.Policy{Trust: stranger.Trust, SHA256: digest(data)})
}

func TestAnArchiveThatChangesAfterItsDigestIsRefused(t *testing.T) {
	content := []byte(noise(1 << 20))
	data := tarOf(t, []member{{"a", string(content), tar.TypeReg}})
	source := save(t, data)
	p := release.Policy{SHA256: digest(data)}
	data[len(data)/2]++
	_, _, err := release.Inspect(t.Context(), source, p, func(int64, int64) { must(t, os.WriteFile(source, data, 0o644)) })
	wantFault(t, err, fault.Unverified, "changed while it was read")
}

func TestParseDigest(t *testing.T) {
	want := digest(nil)
	upper, spaced := strings.ToUpper(want), regexp.MustCompile("..").ReplaceAllString(want, "$0 ")
	certutil := "SHA256 hash of a b.tgz:\r\n%s\r\nCertUtil: -hashfile command completed successfully.\r\n"
	table := "\r\nAlgorithm       Hash    Path\r\n---------       ----    ----\r\nSHA256          %s       C:\\a b.tgz\r\n\r\n"
	for _, text := range []string{
		upper, "sha256:" + want, want + "  a b.tgz\r\n", "\ufeff" + want + " *a", `\` + want + `  a\\b`, "SHA256 (a) = " + want,
		want + "  " + digest([]byte("a name")), spaced, fmt.Sprintf(certutil, want), fmt.Sprintf(certutil, spaced), fmt.Sprintf(table, upper),
		"Algorithm : SHA256\r\nHash      : " + upper + "\r\nPath      : C:\\a.tgz\r\n", "\xff\xfe" + upper + "\r", "\xff\xfe" + fmt.Sprintf(table, upper),
	} {
		if got, err := release.ParseDigest(text); got != want {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"": "64 hex", " ": "64 hex", "a.tgz.sha256": "the digest itself", want[2:]: "62 digits", want + "00": "66 digits", "z" + want[1:]: "63 digits",
		want + "  a\n" + want + "  b": "a list of 2", fmt.Sprintf(certutil, want[:40]): "40 digits", fmt.Sprintf(table, upper[:50]+"..."): "cut short",
	} {
		_, err := release.ParseDigest(text)
		wantFault(t, err, fault.Usage, cause)
	}
}

func FuzzParseDigest(f *testing.F) {
	f.Add("SHA256  " + digest(nil) + " a\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := release.ParseDigest(text)
		given := strings.Join(strings.Fields(strings.ToLower(strings.ToValidUTF8(text, ""))), "")
		if again, _ := release.ParseDigest(got); err == nil && (len(got) != 64 || again != got || !strings.Contains(given, got)) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestStageKeepsAFolderThatIsThere(t *testing.T) {
	files, p := signed(t, sample())
	dir := releasetest.Dir(t, files)
	_, err := release.Stage(t.Context(), dir, dir, p, nil)
	wantFault(t, err, fault.Failed)
	accept(t, dir, p, files)
}

func TestCancellingBlamesNoReleaseAndLeavesNothing(t *testing.T) {
	files, p := signed(t, sample())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	eachShape(t, files, func(t *testing.T, source string) {
		dir := filepath.Join(t.TempDir(), "staged")
		_, err := release.Stage(ctx, source, dir, p, nil)
		if _, left := os.Stat(dir); !errors.Is(err, context.Canceled) || fault.CodeOf(err) != fault.Failed || left == nil {
			t.Errorf("error %v; folder: %v", err, left)
		}
	})
}

// FuzzArchive trusts whatever it is given, so that only the unpacker's own guards stand.
func FuzzArchive(f *testing.F) {
	all := []member{{"top/a", "a", tar.TypeReg}, {"top/b/c", "c", tar.TypeReg}}
	f.Add(tarOf(f, all))
	f.Add(gzipOf(f, tarOf(f, all)))
	f.Add(zipOf(f, all))
	f.Add(tarOf(f, append(all, member{"top/../../x", "", tar.TypeSymlink})))
	f.Fuzz(func(t *testing.T, data []byte) {
		source, p := save(t, data), release.Policy{SHA256: digest(data)}
		if _, _, err := release.Inspect(t.Context(), source, p, nil); err != nil {
			refuse(t, source, p)
		} else {
			accept(t, source, p, nil)
		}
	})
}

// FuzzEntryOrder spends each byte on one entry, so that every order of files, strays and signatures is met.
func FuzzEntryOrder(f *testing.F) {
	files, p := signed(f, map[string]string{"a": "a", "d/" + manifest.FileName: "nested"})
	own := members(files, "", true)
	pool := append(slices.Clone(own), member{"a", "changed", tar.TypeReg}, member{"b", "b", tar.TypeReg},
		member{manifest.FileName, "{}", tar.TypeReg}, member{"a", "", tar.TypeSymlink})
	f.Add([]byte{0, 1, 2, 3}, false)
	f.Add([]byte{3, 0, 1, 2}, false)
	f.Add([]byte{10, 8, 11, 9}, true)
	f.Add([]byte{10, 8, 11, 9, 5}, false)
	f.Fuzz(func(t *testing.T, picks []byte, zipped bool) {
		var all []member
		var sorted []byte
		for _, pick := range picks[:min(len(picks), 8)] {
			m := pool[pick%8]
			if pick&8 != 0 {
				m.name = "top/" + m.name
			}
			all, sorted = append(all, m), append(sorted, pick%16)
		}
		data := tarOf(t, all)
		if zipped {
			data = zipOf(t, all)
		}
		if slices.Sort(sorted); bytes.Equal(sorted, []byte{0, 1, 2, 3}) || bytes.Equal(sorted, []byte{8, 9, 10, 11}) {
			accept(t, save(t, data), p, files)
		} else {
			refuse(t, save(t, data), p)
		}
	})
}
