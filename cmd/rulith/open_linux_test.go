package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rulith-dev/rulith/supervisor/control"
)

func TestStartPrintsTheKeyOnlyToATerminal(t *testing.T) {
	for name, c := range map[string]struct {
		connect func(*testing.T) (reader *os.File, path string)
		flags   string
		shown   bool
	}{
		"terminal":         {connect: newTerminal, shown: true},
		"terminal as JSON": {connect: newTerminal, flags: "--json"},
		"pipe":             {connect: newPipe},
	} {
		t.Run(name, func(t *testing.T) {
			reader, path := c.connect(t)
			defer reader.Close()
			f := startForeground(t, "", "sh", "-c", `exec "$@" `+c.flags+` >"$0" 2>&1`, path)
			address, err := control.PageAddress(f.ctx, f.layout)
			f.check(err)
			_, key, _ := strings.Cut(address, "?k=")
			f.check(f.Process.Signal(os.Interrupt))
			output, _ := io.ReadAll(reader) // a terminal ends with EIO
			if text := string(output); !strings.Contains(text, "stopped") || strings.Contains(text, key) != c.shown {
				t.Errorf("the key is %q, and the output\n%s", key, text)
			}
		})
	}
}

func newTerminal(t *testing.T) (*os.File, string) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	if err := unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	if err != nil {
		t.Fatal(err)
	}
	return master, fmt.Sprintf("/dev/pts/%d", number)
}

func newPipe(t *testing.T) (*os.File, string) {
	path := t.TempDir() + "/pipe"
	if err := unix.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	return reader, path
}
