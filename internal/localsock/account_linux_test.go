//go:build systemd

package localsock

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Acting as a second account needs root, which this build tag promises.
func TestAnotherAccountGetsNothingThroughALooseMode(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "localsock")
	must(t, err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "s")
	l, err := Listen(path)
	must(t, err)
	defer l.Close()
	must(t, os.Chmod(dir, 0o755))
	must(t, os.Chmod(path, 0o666))
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = io.WriteString(conn, "hello")
			conn.Close()
		}
	}()
	for uid, want := range map[uint32]string{0: "hello", 65534: ""} {
		cmd := exec.Command("node", "-e", "net.connect(process.argv[1]).pipe(process.stdout)", path)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		if got, err := cmd.Output(); err != nil || string(got) != want {
			t.Errorf("uid %d read %q (%v), want %q", uid, got, err, want)
		}
	}
}
