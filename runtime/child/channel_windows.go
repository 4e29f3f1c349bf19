package child

import (
	"errors"
	"io"
	"net"
	"os"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/internal/proctree"
)

type framedConn struct {
	net.Conn
	frames Framed
}

func (c *framedConn) Read(p []byte) (int, error)  { return c.frames.Read(p) }
func (c *framedConn) Write(p []byte) (int, error) { return c.frames.Write(p) }

// attachChannel makes the channel the child's standard input: a higher
// descriptor exists only in programs with a C runtime.
func attachChannel(s *proctree.Spec) (ours net.Conn, fd int, closeTheirs func(), err error) {
	conn, theirs, err := localsock.Pair()
	if err != nil {
		return nil, 0, nil, err
	}
	s.System.Stdin = theirs
	return &framedConn{conn, Framed{Pipe: conn}}, 0, func() { _ = windows.CloseHandle(theirs) }, nil
}

func openChannel(fd uintptr) (io.ReadWriter, error) {
	if fd != 0 {
		return nil, errors.New("on Windows the channel must be standard input")
	}
	pipe, err := winio.NewOpenFile(windows.Handle(os.Stdin.Fd()))
	return &Framed{Pipe: pipe}, err
}
