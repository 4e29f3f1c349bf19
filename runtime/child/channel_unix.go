//go:build unix

package child

import (
	"net"
	"os"

	"github.com/rulith-dev/rulith/internal/localsock"
)

func newChannel() (net.Conn, *os.File, error) { return localsock.Pair() }

// openChannel swaps fd for a copy that is closed on exec.
func openChannel(fd uintptr) (net.Conn, error) {
	file := os.NewFile(fd, "channel")
	defer file.Close()
	return net.FileConn(file)
}
