package child

import (
	"errors"
	"net"
	"os"
)

var errWindows = errors.New("this build has no channel to a role on Windows")

func newChannel() (net.Conn, *os.File, error) { return nil, nil, errWindows }

func openChannel(uintptr) (net.Conn, error) { return nil, errWindows }
