//go:build linux && systemd

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/e2e/box"
)

// Where a box sees the built program and deploy/.
const (
	built  = "/srv/bin"
	deploy = "/srv/deploy"
)

// hostBuilt is the host's side of built.
var hostBuilt string

func TestMain(m *testing.M) {
	code := 1
	if err := build(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot build rulith:", err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(hostBuilt)
	os.Exit(code)
}

func build() (err error) {
	if hostBuilt, err = os.MkdirTemp("", "rulith-fleet-"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-o", hostBuilt, "../../cmd/rulith")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return cmd.Run()
}

func boot(t *testing.T) *box.Box {
	t.Helper()
	hostDeploy, err := filepath.Abs("../../deploy")
	if err != nil {
		t.Fatal(err)
	}
	return box.Start(t, map[string]string{built: hostBuilt, deploy: hostDeploy})
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Fatalf("%q is not in:\n%s", want, text)
	}
}
