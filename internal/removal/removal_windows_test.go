package removal

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
)

// With a spare folder in its environment, the test program removes itself and then waits for the end of its input.
func TestMain(m *testing.M) {
	spare := os.Getenv("REMOVAL_TEST_SPARE")
	if spare == "" {
		os.Exit(m.Run())
	}
	if err := Program(os.Args[0], spare); err != nil {
		os.Stderr.WriteString(err.Error())
		os.Exit(1)
	}
	os.Stdout.Close()
	_, _ = io.ReadAll(os.Stdin)
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("%s is still there: %v", path, err)
	}
}

func TestReadOnlyFilesAndLongPathsGo(t *testing.T) {
	top := filepath.Join(t.TempDir(), "top")
	deep := filepath.Join(top, strings.Repeat(`node_modules\package\`, 20))
	must(t, os.MkdirAll(deep, 0o755), os.WriteFile(filepath.Join(deep, "file"), nil, 0o444), os.Chmod(deep, 0o555), os.Chmod(top, 0o555))
	must(t, Tree(top))
	wantGone(t, top)
}

func TestAnOpenFileIsNamedAndThenWaitedFor(t *testing.T) {
	top := filepath.Join(t.TempDir(), "top")
	held, other := filepath.Join(top, "held"), filepath.Join(top, "other")
	must(t, os.Mkdir(top, 0o755), os.WriteFile(other, nil, 0o644))
	f, err := os.Create(held)
	must(t, err)
	defer f.Close()
	if err := Tree(top); err == nil || !strings.Contains(err.Error(), "remove "+held+",") || fault.From(err).Fix() == "" {
		t.Fatalf("got %v", err)
	}
	wantGone(t, other)

	time.AfterFunc(50*time.Millisecond, func() { f.Close() })
	must(t, Tree(top))
	wantGone(t, top)
}

func TestAProgramRemovesItself(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	content, err := os.ReadFile(self)
	must(t, err)
	for _, hasTemp := range []bool{true, false} {
		program, aside := filepath.Join(t.TempDir(), "program.exe"), filepath.Join(t.TempDir(), "a & (b) %OS% !x! ^é")
		must(t, os.WriteFile(program, content, 0o755), os.Mkdir(aside, 0o755))
		temp, spare := aside, filepath.Join(aside, "missing")
		if !hasTemp {
			temp, spare = spare, temp
		}
		cmd := exec.Command(program)
		cmd.Env, cmd.Stderr = append(os.Environ(), "TMP="+temp, "REMOVAL_TEST_SPARE="+spare), os.Stderr
		input, inErr := cmd.StdinPipe()
		output, outErr := cmd.StdoutPipe()
		must(t, inErr, outErr, cmd.Start())
		_, _ = io.ReadAll(output)
		wantGone(t, program)
		left, _ := os.ReadDir(aside)
		if len(left) != 1 {
			t.Errorf("while it runs, %s holds %v", aside, left)
		}
		must(t, input.Close(), cmd.Wait())
		for deadline := time.Now().Add(time.Minute); len(left) > 0; time.Sleep(20 * time.Millisecond) {
			if left, _ = os.ReadDir(aside); time.Now().After(deadline) {
				t.Fatalf("%v was never deleted", left)
			}
		}
	}
}
