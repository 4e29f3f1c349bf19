package atomicfile

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if os.Getenv("ATOMICFILE_TEST_WAIT") == "" {
		os.Exit(m.Run())
	}
	os.Stdout.Close()
	_, _ = io.ReadAll(os.Stdin)
}

func TestARunningProgramIsReplacedAndSweptLater(t *testing.T) {
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	self, err := os.Executable()
	must(err)
	content, err := os.ReadFile(self)
	program := filepath.Join(t.TempDir(), "program.exe")
	must(err, Write(program, content, 0o755))
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), "ATOMICFILE_TEST_WAIT=1")
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	must(inErr, outErr, cmd.Start())
	_, _ = io.ReadAll(output)

	err = Write(program, []byte("new"), 0o755)
	must(err, input.Close(), cmd.Wait())
	if got, _ := os.ReadFile(program); string(got) != "new" {
		t.Fatalf("the program holds %d bytes", len(got))
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		Sweep(program)
		if left, _ := os.ReadDir(filepath.Dir(program)); len(left) == 1 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("left: %v", left)
		}
	}
}
