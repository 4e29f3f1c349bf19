package localsock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/winsec"
)

// The file at a channel's path holds the name of its pipe. The name is random,
// so that nobody can take it first, and starts with the file's format version.
const pipePrefix = `\\.\pipe\rulith-1-`

type listener struct {
	net.Listener
	unlink func()
}

func listen(path string) (net.Listener, error) {
	if conn, err := dial(context.Background(), path); err == nil {
		conn.Close()
		return nil, errTaken
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, errTaken
	} else if errors.Is(err, errNotAChannel) {
		return nil, err
	}
	inner, name, err := listenPipe()
	if err != nil {
		return nil, err
	}
	if err := atomicfile.Write(path, []byte(name), 0o600); err != nil {
		inner.Close()
		return nil, err
	}
	return listener{inner, sync.OnceFunc(func() { _ = os.Remove(path) })}, nil
}

func (l listener) Close() error {
	l.unlink()
	return l.Listener.Close()
}

func listenPipe() (net.Listener, string, error) {
	account, err := winsec.Account()
	if err != nil {
		return nil, "", err
	}
	name := pipePrefix + rand.Text()
	l, err := winio.ListenPipe(name, &winio.PipeConfig{
		SecurityDescriptor: winsec.Pipe(account), InputBufferSize: 64 << 10, OutputBufferSize: 64 << 10,
	})
	if err != nil {
		return nil, "", err
	}
	// The library holds the name with an instance that it never serves. Windows
	// calls that one busy; Wine hands it to the first client, so be that client.
	if h, err := openPipe(name); err == nil {
		_ = windows.CloseHandle(h)
	}
	return l, name, nil
}

// openPipe gives the other end no right to act as this account.
func openPipe(name string) (windows.Handle, error) {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return 0, err
	}
	return windows.CreateFile(wide, windows.GENERIC_READ|windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_OVERLAPPED|windows.SECURITY_SQOS_PRESENT|windows.SECURITY_ANONYMOUS, 0)
}

var (
	errTaken       = errors.New("another process is listening there")
	errNotAChannel = errors.New("a file that is not a channel is in the way")
)

// acceptTime bounds a dial. A pipe has no queue: it is busy for as long as its listener hangs.
const acceptTime = 10 * time.Second

func dial(ctx context.Context, path string) (net.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, acceptTime, os.ErrDeadlineExceeded)
	defer cancel()
	name, err := readName(path)
	var conn net.Conn
	if err == nil {
		if !strings.HasPrefix(string(name), pipePrefix) {
			return nil, errors.Join(ErrNobody, errNotAChannel)
		}
		conn, err = winio.DialPipeContext(ctx, string(name))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrNobody
	case err != nil:
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := checkServer(conn); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// readName goes through a Root, which shares deletion. A plain open would fail
// while the listener is moving the file into place, and keep it from removing it.
func readName(path string) ([]byte, error) {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadFile(filepath.Base(path))
}

// checkServer refuses a pipe that somebody else made under a dead listener's name.
func checkServer(conn net.Conn) error {
	account, err := winsec.Account()
	if err != nil {
		return err
	}
	handle := windows.Handle(conn.(interface{ Fd() uintptr }).Fd())
	d, err := winsec.ReadHandle(handle, windows.SE_KERNEL_OBJECT)
	if err != nil {
		return err
	}
	if !d.IsPipeOf(account) {
		return fmt.Errorf("%w: its pipe now belongs to another account, or to a model's command", ErrNobody)
	}
	return nil
}

// Pair makes a channel that no one else can open: one end to use, and one to
// hand to a child and then close. The child's is overlapped, as Node needs it.
func Pair() (ours net.Conn, theirs windows.Handle, err error) {
	l, name, err := listenPipe()
	if err != nil {
		return nil, 0, err
	}
	defer l.Close()
	accepted := make(chan error, 1)
	go func() {
		var err error
		ours, err = l.Accept()
		accepted <- err
	}()
	// The pipe is busy until Accept has made an instance.
	for theirs, err = openPipe(name); errors.Is(err, windows.ERROR_PIPE_BUSY) && len(accepted) == 0; theirs, err = openPipe(name) {
		time.Sleep(time.Millisecond)
	}
	if err != nil {
		l.Close()
		if <-accepted == nil {
			ours.Close()
		}
		return nil, 0, err
	}
	if err := <-accepted; err != nil {
		_ = windows.CloseHandle(theirs)
		return nil, 0, err
	}
	return ours, theirs, nil
}
