package localsock

import (
	"context"
	"errors"
	"net"
)

var errWindows = errors.New("this build has no control channel for Windows")

func listen(string) (net.Listener, error) { return nil, errWindows }

func dial(context.Context, string) (net.Conn, error) { return nil, errWindows }
