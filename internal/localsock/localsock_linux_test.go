package localsock

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/testcheck"
)

func TestLifeOfASocket(t *testing.T) {
	for _, name := range []string{"d", strings.Repeat("é %", 60)} {
		path := filepath.Join(t.TempDir(), name, "control.sock")
		wantNobody := func(when string) {
			if _, err := Dial(t.Context(), path); !errors.Is(err, ErrNobody) {
				t.Fatalf("%s: %v", when, err)
			}
		}
		wantNobody("with no folder")
		must(t, os.Mkdir(filepath.Dir(path), 0o700))
		crashed, err := Listen(path)
		must(t, err)
		crashed.(*listener).UnixListener.Close()
		wantNobody("with a stale socket")

		l, err := Listen(path)
		must(t, err)
		go func() {
			for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
				_, _ = io.WriteString(conn, "hello")
				conn.Close()
			}
		}()
		if _, err := Listen(path); err == nil {
			t.Error("a live socket was replaced")
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the socket is %v, %v", info, err)
		}
		conn, err := Dial(t.Context(), path)
		must(t, err)
		if got, _ := io.ReadAll(conn); string(got) != "hello" {
			t.Errorf("read %q", got)
		}
		conn.Close()
		l.Close()
		if _, err := os.Lstat(path); err == nil {
			t.Error("Close left the socket")
		}

		must(t, os.WriteFile(path, nil, 0o600))
		if _, err := Listen(path); err == nil {
			t.Error("a regular file was replaced")
		}
	}
}

var must = testcheck.Must
