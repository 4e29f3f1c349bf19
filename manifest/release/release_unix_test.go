//go:build unix

package release_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/releasetest"
)

func shell(t *testing.T, dir, script string, env ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "HOME="+t.TempDir()), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func TestArchivesFromRealPrograms(t *testing.T) {
	files, p := signed(t, sample())
	const commit = "git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test; "
	for name, script := range map[string]string{
		"tar":             `tar -czf "$OUT" .`,
		"tar, pax, a top": `tar --format=pax -cf "$OUT" -C .. "./${PWD##*/}"`,
		"bsdtar":          `bsdtar -czf - . | cat >"$OUT"`,
		"bsdtar, zip":     `bsdtar --format zip -cf "$OUT" .`,
		"zip":             `zip -qr "$OUT" .`,
		"zip, piped":      `cd ..; zip -qr - "${OLDPWD##*/}" | cat >"$OUT"`,
		"git":             commit + `git archive --format=tar.gz --prefix=v1/ -o "$OUT" HEAD`,
		"git, zip":        commit + `git archive --format=zip -o "$OUT" HEAD`,
		"npm":             `npm pack --offline --silent --no-update-notifier; mv ./*.tgz "$OUT"`,
	} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out.archive")
			shell(t, releasetest.Dir(t, files), script, "OUT="+out)
			accept(t, out, p, files)
		})
	}
}

func TestModesUnderAnyUmask(t *testing.T) {
	files, p := signed(t, sample())
	source := save(t, tarOf(t, members(files, "top/", false))) // it carries no executable bit
	for _, umask := range []int{0, 0o077, 0o777} {
		dir := filepath.Join(t.TempDir(), "staged")
		t.Cleanup(func() { must(t, release.Remove(dir)) })
		old := syscall.Umask(umask)
		_, err := release.Stage(t.Context(), source, dir, p, nil)
		syscall.Umask(old)
		must(t, err)
		must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			must(t, err)
			want := fs.FileMode(0o444)
			if path == dir {
				want = 0o755
			} else if info.IsDir() || info.Name() == "run" {
				want = 0o555
			}
			if info.Mode().Perm() != want {
				t.Errorf("umask %o: %s is %v, want %v", umask, path, info.Mode(), want)
			}
			return nil
		}))
	}
}

func TestVerifyDirNoticesTampering(t *testing.T) {
	files, p := signed(t, sample())
	for script, cause := range map[string]string{
		"printf X | dd of=lib/big bs=1 seek=200000 conv=notrunc": "changed   lib/big",
		"echo >>lib/big":                           "changed   lib/big",
		"rm -r bin":                                "missing   bin/run",
		"touch lib/.hidden":                        "unlisted  lib/.hidden",
		"chmod +x empty":                           "changed   empty (made executable)",
		"chmod -x bin/run":                         "changed   bin/run (no longer executable)",
		`mv empty "$HOME"; ln -s "$HOME/empty"`:    "link      empty",
		`mv lib "$HOME"; ln -s "$HOME/lib"`:        "link      lib",
		"rm empty; mkfifo empty":                   "pipe      empty",
		"rm $M; mkfifo $M":                         "not a regular file",
		`mv $M "$HOME"; ln -s "$HOME/$M"`:          "not a regular file",
		"echo >>$M":                                "sign",
		"dd of=empty bs=1 seek=5000000000 count=0": "more than 4 GiB",
		`rm -r "$PWD"`:                             "cannot open the release",
	} {
		t.Run(cause, func(t *testing.T) {
			dir := releasetest.Dir(t, files)
			_, err := release.VerifyDir(t.Context(), dir, p.Trust)
			must(t, err)
			shell(t, dir, script, "M="+manifest.FileName)
			_, err = release.VerifyDir(t.Context(), dir, p.Trust)
			wantFault(t, err, fault.Unverified, cause)
		})
	}
}
