//go:build linux && systemd

package e2e

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rulith-dev/rulith/internal/testrole"
)

// What every box finds in its download folder.
const (
	downloads = "/srv/downloads"
	rulith    = downloads + "/rulith"
	archive   = downloads + "/release.tar.gz"
	publicKey = downloads + "/publisher.pub"
)

// packages is what the roles import from the release's node_modules.
const packages = "ajv,lodash,rxjs,semver,yaml"

// published is the host's side of the download folder.
var published string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "rulith-e2e-")
	if err == nil {
		published = filepath.Join(dir, "downloads")
		err = publish(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot make the test release:", err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// publish builds rulith, and has it sign the test Agent and Worker.
func publish(dir string) error {
	program, tree := filepath.Join(published, "rulith"), filepath.Join(dir, "tree")
	if err := run([]string{"CGO_ENABLED=0"}, "go", "build", "-o", program, "../cmd/rulith"); err != nil {
		return err
	}
	modules, err := nodeModules()
	if err != nil {
		return err
	}
	if err := os.CopyFS(tree, os.DirFS(modules)); err != nil {
		return err
	}
	for name, content := range testrole.Files() {
		path := filepath.Join(tree, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	env, keys := []string{"HOME=" + dir, "COSIGN_PASSWORD=for this test"}, filepath.Join(dir, "publisher")
	return errors.Join(
		run(env, program, "release", "keygen", "--out", keys),
		run(env, program, "release", "pack", tree, "--version", "1.0.0", "--key", keys+".key", "--out", filepath.Join(published, "release.tar.gz")),
		run(nil, "cp", keys+".pub", published),
		run(nil, "chmod", "-R", "a+rX", published),
	)
}

// nodeModules is a folder in which `npm ci` has run, kept until the lock file changes.
func nodeModules() (string, error) {
	lock, err := os.ReadFile("testdata/packages/package-lock.json")
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	kept := filepath.Join(cache, fmt.Sprintf("rulith-e2e-%.8x", sha256.Sum256(lock)))
	if _, err := os.Stat(kept); err == nil {
		return kept, nil
	}
	fresh := fmt.Sprintf("%s.%d", kept, os.Getpid())
	defer os.RemoveAll(fresh)
	if err := os.CopyFS(fresh, os.DirFS("testdata/packages")); err != nil {
		return "", err
	}
	if err := run(nil, "npm", "ci", "--prefix", fresh, "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
		return "", err
	}
	if err := os.Remove(filepath.Join(fresh, ".npmrc")); err != nil {
		return "", err
	}
	// Another run may have been quicker.
	if err := os.Rename(fresh, kept); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return kept, nil
}

func run(env []string, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
