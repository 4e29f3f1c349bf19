//go:build unix

package child

import (
	"io"
	"net"
	"os"
	"slices"

	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/internal/proctree"
)

// attachChannel adds the channel to s, as the child's descriptor fd.
func attachChannel(s *proctree.Spec) (ours net.Conn, fd int, closeTheirs func(), err error) {
	conn, theirs, err := localsock.Pair()
	if err != nil {
		return nil, 0, nil, err
	}
	s.Extra = append(slices.Clip(s.Extra), theirs)
	return conn, 2 + len(s.Extra), func() { theirs.Close() }, nil
}

// openChannel swaps fd for a copy that is closed on exec.
func openChannel(fd uintptr) (io.ReadWriter, error) {
	file := os.NewFile(fd, "channel")
	defer file.Close()
	return net.FileConn(file)
}
