//go:build linux && systemd && goreleaser

// Package published runs real goreleaser, and then the main job from what it made.
package published

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/e2e/box"
)

// shell runs a script at the top of the repository.
func shell(t *testing.T, shelf, script string) ([]byte, error) {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "SHELF="+shelf, "COSIGN_PASSWORD=for this test", "CGO_ENABLED=0")
	return cmd.CombinedOutput()
}

func TestPublishedReleases(t *testing.T) {
	shelf := t.TempDir()
	if out, err := shell(t, shelf, `go run -trimpath ./cmd/rulith release keygen --out "$SHELF/publisher"
		build() { unshare --net make release VERSION=$1 KEY="$SHELF/publisher.key"; cp -R bin/release dist/parts; mv dist "$SHELF/$2"; }
		build 1.0.0 one; build 1.1.0 next
		export RELEASE_VERSION=1.0.0 RELEASE_KEY="$SHELF/publisher.key"
		RELEASE_PUBLISHER=$(bin/release/tool publisher) goreleaser build --config goreleaser.yaml --snapshot --clean
		mkdir "$SHELF/again"; cp -R bin/release "$SHELF/again/parts"; rm -r dist
		chmod -R a+rX "$SHELF"`); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	t.Run("two builds give the same programs and manifests", func(t *testing.T) {
		manifests, _ := filepath.Glob(filepath.Join(shelf, "one/parts/*/artifact-manifest.json"))
		if len(manifests) != 6 {
			t.Fatalf("manifests: %q", manifests)
		}
		for _, path := range manifests {
			// A manifest holds its program's digest.
			first, _ := os.ReadFile(path)
			second, _ := os.ReadFile(strings.Replace(path, "/one/", "/again/", 1))
			if !bytes.Contains(first, []byte("bin/rulith")) || !bytes.Equal(first, second) {
				t.Errorf("%s differs", path)
			}
		}
	})

	t.Run("what lies beside the archives", func(t *testing.T) {
		if out, err := shell(t, shelf, `cd "$SHELF/one"
			cosign trusted-root create --out root.json
			unshare --net cosign verify-blob --key ../publisher.pub --insecure-ignore-tlog --trusted-root root.json --bundle checksums.txt.sigstore.json checksums.txt
			sha256sum --check --quiet checksums.txt
			grep -q sigstore-go rulith-1.0.0-windows-arm64.zip.sbom.json
			tar -tzf rulith-1.0.0-completions.tar.gz | grep -q zsh
			dpkg-deb --field rulith-1.0.0-linux-arm64.deb Depends | grep -q bubblewrap
			grep -aq bubblewrap rulith-1.0.0-linux-amd64.rpm
			bsdtar -tf rulith-1.0.0-linux-amd64.rpm | grep -q usr/lib/rulith/artifact-manifest.json.sigstore.json`); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})

	t.Run("a damaged archive fails the check", func(t *testing.T) {
		out, err := shell(t, shelf, `cd "$SHELF/again"; cp ../one/rulith-*.* ../one/checksums.* .; truncate -s -100 rulith-1.0.0-darwin-arm64.tar.gz
			RELEASE_VERSION=1.0.0 RELEASE_KEY=../publisher.key parts/tool check .`)
		if err == nil || !strings.Contains(string(out), "exit status 4") {
			t.Errorf("%v\n%s", err, out)
		}
	})

	name := func(dir, version, format string) string {
		return "/srv/shelf/" + dir + "/rulith-" + version + "-linux-" + runtime.GOARCH + "." + format
	}
	// The box has bubblewrap, and no database of packages that would say so.
	const dpkg = "mkdir -p /var/lib/dpkg && dpkg --force-depends --install "
	for source, steps := range map[string]struct{ fetch, program, fetchNext, upgrade string }{
		"archive": {"tar -xzf " + name("one", "1.0.0", "tar.gz") + " -C /srv", "/srv/rulith-1.0.0/bin/rulith", "true", name("next", "1.1.0", "tar.gz")},
		"deb":     {dpkg + name("one", "1.0.0", "deb"), "/usr/bin/rulith", dpkg + name("next", "1.1.0", "deb"), ""},
	} {
		t.Run("the main job from the "+source, func(t *testing.T) {
			b := box.Start(t, map[string]string{"/srv/shelf": shelf})
			user := b.AddUser("tester", "/home/tester")
			const installed = "/home/tester/.local/bin/rulith"
			holds := func(version string) {
				t.Helper()
				status := user.Must(installed, "service", "start")
				if !strings.Contains(status, "release     "+version) || !strings.Contains(status, "signed by key") ||
					user.Must(installed, "--version") != "rulith version "+version {
					t.Fatalf("want %s:\n%s", version, status)
				}
				user.Must(installed, "tool", "call", "--agent", "example", "run_command", `{"command":"! cat ~/.rulith/local.json"}`)
			}
			before := user.Must("find", ".")
			b.Root().Must("sh", "-ec", steps.fetch)
			user.Must(steps.program, "install")
			user.Must(installed, "example", "example")
			holds("1.0.0")
			b.Reboot()
			b.Until("the service is back", func() bool { return user.Run(installed, "status").Code == 0 })

			b.Root().Must("sh", "-ec", steps.fetchNext)
			user.Must(append([]string{installed, "upgrade"}, strings.Fields(steps.upgrade)...)...)
			holds("1.1.0")
			user.Must(installed, "rollback")
			holds("1.0.0")

			user.Must("sh", "-ec", `cd .local/share/rulith/releases/1.0.0-*; chmod u+w example/worker-tools.json; echo >>example/worker-tools.json`)
			user.Exits(4, installed, "service", "restart")
			user.Must(installed, "uninstall", "--purge", "--yes")
			if after := user.Must("sh", "-c", "rm -r example; find ."); after != before {
				t.Errorf("left behind:\n%s", after)
			}
		})
	}
}
