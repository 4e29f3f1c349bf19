//go:build unix

package localsock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// maxAddress is the longest path that fits a socket address on every Unix.
const maxAddress = 103

type listener struct {
	*net.UnixListener
	unlink func()
}

func listen(path string) (net.Listener, error) {
	if err := removeStale(path); err != nil {
		return nil, err
	}
	address, release, err := addressOf(path)
	if err != nil {
		return nil, err
	}
	defer release()
	inner, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return nil, err
	}
	inner.SetUnlinkOnClose(false) // by then the address may name something else
	l := &listener{inner, sync.OnceFunc(func() { _ = os.Remove(path) })}
	if err := os.Chmod(path, 0o600); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func removeStale(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().Type() != fs.ModeSocket {
		return errors.New("a file that is not a socket is in the way")
	}
	conn, err := dial(context.Background(), path)
	if errors.Is(err, ErrNobody) {
		return os.Remove(path)
	} else if err != nil {
		return err
	}
	conn.Close()
	return errors.New("another process is listening there")
}

// Accept hangs up on other accounts.
func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if checkPeer(conn) == nil {
			return conn, nil
		}
		conn.Close()
	}
}

func (l *listener) Close() error {
	l.unlink()
	return l.UnixListener.Close()
}

func dial(ctx context.Context, path string) (net.Conn, error) {
	conn, err := connect(ctx, path)
	// Linux refuses a connection to a file that is no socket; macOS says ENOTSOCK.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK) {
		return nil, ErrNobody
	} else if err != nil {
		return nil, err
	}
	if os.Geteuid() != 0 {
		if err := checkPeer(conn); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

func connect(ctx context.Context, path string) (*net.UnixConn, error) {
	address, release, err := addressOf(path)
	if err != nil {
		return nil, err
	}
	defer release()
	return new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: address})
}

// addressOf is a name for path that fits a socket address, until release.
func addressOf(path string) (address string, release func(), err error) {
	// Linux takes a relative path that starts with "@" for an abstract name.
	if path, err = filepath.Abs(path); err != nil || len(path) <= maxAddress {
		return path, func() {}, err
	}
	dir, release, err := alias(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), release, err
}

func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var uid int
	if failed := raw.Control(func(fd uintptr) { uid, err = peerUID(int(fd)) }); failed != nil {
		return failed
	}
	if err == nil && uid != 0 && uid != os.Geteuid() {
		return fmt.Errorf("the other end belongs to another account (uid %d)", uid)
	}
	return err
}
