// Package localsock is a channel between processes of one account, named by a
// path of any length.
//
// The socket's mode keeps other accounts out, and each end also asks the kernel
// who the other is, so a loosened mode opens nothing. Root may dial anyone.
package localsock

import (
	"context"
	"errors"
	"fmt"
	"net"
)

// ErrNobody is matched by Dial's error when no process listens at the path.
var ErrNobody = errors.New("nobody is listening")

// Listen opens the channel at path, in a folder that exists. It replaces a
// socket that a dead process left, but no live socket and no other file.
// Closing the listener removes the socket.
func Listen(path string) (net.Listener, error) {
	l, err := listen(path)
	if err != nil {
		return nil, fmt.Errorf("cannot listen at %s: %w", path, err)
	}
	return l, nil
}

// Dial connects to the listener at path. On Windows that lasts until the listener
// accepts; if it does not in time, the error matches os.ErrDeadlineExceeded.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	conn, err := dial(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", path, err)
	}
	return conn, nil
}
