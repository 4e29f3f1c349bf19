package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
)

// listen opens the socket of the default Agent's Worker.
func listen(t *testing.T) (folders.Layout, net.Listener) {
	l := folders.Layout{Home: t.TempDir()}
	if err := os.MkdirAll(l.Run(), 0o700); err != nil {
		t.Fatal(err)
	}
	listener, err := localsock.Listen(l.WorkerSocket("default"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return l, listener
}

// listenAs hands each caller to attend, with its number from 1.
func listenAs(t *testing.T, attend func(nth int32, conn net.Conn)) (folders.Layout, *atomic.Int32) {
	l, listener := listen(t)
	callers := &atomic.Int32{}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go attend(callers.Add(1), conn)
		}
	}()
	return l, callers
}

// swallow is a dying Worker as a caller sees it: writing works, and then the connection drops.
func swallow(conn net.Conn) {
	lines := bufio.NewReader(conn)
	for range 2 {
		_, _ = lines.ReadString('\n')
	}
	_ = conn.Close()
}

func TestConnectGetsPastADyingWorker(t *testing.T) {
	l, _ := listenAs(t, func(nth int32, conn net.Conn) {
		if nth < maxHangUps {
			swallow(conn)
		} else {
			serve(t.Context(), conn)
		}
	})
	session, err := Connect(t.Context(), l, "default", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if result, err := Call(t.Context(), session, "echo", []byte("{}")); err != nil || Text(result) != "did echo\n" {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestBridgeGetsPastADyingWorker(t *testing.T) {
	for _, version := range []string{"2025-11-25", ""} {
		l, _ := listenAs(t, func(nth int32, conn net.Conn) {
			if nth == 2 {
				swallow(conn)
			} else {
				serve(t.Context(), conn)
			}
		})
		session := overBridge(t, version, func(ctx context.Context) (net.Conn, error) { return Dial(ctx, l, "default", "") })
		if _, err := Call(t.Context(), session, "drop", []byte("{}")); err == nil || !strings.Contains(err.Error(), workerLost) {
			t.Errorf("version %q, the call in flight: %v", version, err)
		}
		if result, err := Call(t.Context(), session, "echo", []byte("{}")); err != nil || Text(result) != "did echo\n" {
			t.Errorf("version %q, the next call: %v, %v", version, result, err)
		}
	}
}

func TestDialGivesUpOnAWorkerThatTurnsItAway(t *testing.T) {
	l, callers := listenAs(t, func(nth int32, conn net.Conn) {
		if nth <= maxHangUps {
			swallow(conn)
		} else {
			serve(t.Context(), conn)
		}
	})
	_, err := Dial(t.Context(), l, "default", "")
	if fault.CodeOf(err) != fault.Absent || !strings.Contains(fault.From(err).Text(), "rulith logs") || callers.Load() != maxHangUps {
		t.Errorf("after %d tries: %v", callers.Load(), err)
	}
}

func TestAnInterruptIsNoFailureToConnect(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	l, _ := listenAs(t, func(_ int32, conn net.Conn) {
		defer conn.Close()
		_, _ = conn.Read(make([]byte, 1))
		cancel()
		_, _ = io.Copy(io.Discard, conn)
	})
	err := Bridge(ctx, strings.NewReader(""), io.Discard, func(ctx context.Context) (net.Conn, error) {
		conn, err := Dial(ctx, l, "default", "")
		if fmt.Sprint(err) != context.Canceled.Error() {
			t.Errorf("Dial: %v", err)
		}
		return conn, err
	})
	if err != nil {
		t.Errorf("Bridge: %v", err)
	}
}

func TestDialGivesUpOnASilentWorker(t *testing.T) {
	t.Parallel()
	l, callers := listenAs(t, func(_ int32, conn net.Conn) {
		defer conn.Close()
		_, _ = io.Copy(io.Discard, conn)
	})
	_, err := Dial(t.Context(), l, "default", "")
	if fault.CodeOf(err) != fault.Absent || !errors.Is(err, errSilent) || callers.Load() != 1 {
		t.Errorf("after %d tries: %v", callers.Load(), err)
	}
}

func TestDialGivesUpOnAWorkerThatNeverAccepts(t *testing.T) {
	t.Parallel()
	l, _ := listen(t)
	if _, err := Dial(t.Context(), l, "default", ""); fault.CodeOf(err) != fault.Absent || !errors.Is(err, errSilent) {
		t.Errorf("got %v", err)
	}
}
