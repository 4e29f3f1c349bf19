package isolation

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// kitVariable names a kit that is already made, for a run that has no source tree.
const kitVariable = "ISOLATION_TEST_KIT"

// kit is the folder of what all tests share: rulith, the probe, and a signed release.
var kit string

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "probe" {
		os.Exit(runProbe(os.Args[2], os.Args[3:]))
	}
	if kit = os.Getenv(kitVariable); kit != "" {
		os.Exit(m.Run())
	}
	code := 1
	if err := makeKit(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot build rulith and a release:", err)
	} else {
		code = m.Run()
	}
	_ = removal.Tree(kit)
	os.Exit(code)
}

// scratchFolder is not in /tmp, where the sandbox would hide a decoy whatever its policy says.
func scratchFolder() (string, error) {
	parent := "/var/tmp"
	if runtime.GOOS == "windows" {
		parent = os.TempDir()
	}
	dir, err := os.MkdirTemp(parent, "rulith-")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func program(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(kit, name)
}

func makeKit() (err error) {
	if kit, err = scratchFolder(); err != nil {
		return err
	}
	run := func(env []string, args ...string) error {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = append(os.Environ(), env...)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return nil
	}
	build := func() error {
		if !winsec.Enforced { // Wine has no Go
			return copyProgram(filepath.Join(os.Getenv("RULITH_WINE_PROGRAMS"), "rulith-unenforced.exe"), "rulith")
		}
		return run([]string{"CGO_ENABLED=0"}, "go", "build", "-o", program("rulith"), "../../cmd/rulith")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	tree, key := filepath.Join(kit, "tree"), filepath.Join(kit, "publisher")
	env := []string{"HOME=" + kit, "USERPROFILE=" + kit, "COSIGN_PASSWORD="}
	return errors.Join(
		copyProgram(self, "probe"),
		writeFile(filepath.Join(tree, "agent", "rulith-agent.mjs"), ""),
		writeFile(filepath.Join(tree, "worker", "rulith-worker.mjs"), ""),
		build(),
		run(env, program("rulith"), "release", "keygen", "--out", key),
		run(env, program("rulith"), "release", "pack", tree, "--version", "1.0.0", "--key", key+".key", "--out", filepath.Join(kit, "release.tar.gz")),
	)
}

func copyProgram(path, name string) error {
	image, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(program(name), image, 0o755)
}

func writeFile(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}
