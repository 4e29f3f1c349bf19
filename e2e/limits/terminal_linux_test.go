package limits

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// typing is a terminal at which text is typed.
func typing(t *testing.T, text io.Reader) *os.File {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _ = keyboard.Close() })
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _ = terminal.Close() })
	go func() { _, _ = io.Copy(io.Discard, keyboard) }()
	go func() { _, _ = io.Copy(keyboard, text) }()
	return terminal
}

func TestTypedValues(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	twice := func(size int) account {
		return a.given(typing(t, strings.NewReader(strings.Repeat(filler[:size]+"\n", 2))))
	}
	for _, size := range []int{4095, 4*kib + 1, 32 * kib} {
		twice(size).run("release", "keygen", "--out", "k").refuses(2, "4094 bytes", 0)
		twice(size).run("config", "set", "agent.env.A").refuses(2, "4094 bytes", 0)
	}
	a.holdsNothing()
	twice(4094).run("release", "keygen", "--out", "k").ends(0)
}
