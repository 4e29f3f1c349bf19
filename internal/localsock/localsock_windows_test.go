package localsock

import (
	"errors"
	"io"
	"path/filepath"
	"testing"
)

func TestEveryConnectionIsServed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "control.sock")
	if _, err := Dial(t.Context(), path); !errors.Is(err, ErrNobody) {
		t.Fatalf("before Listen: %v", err)
	}
	l, err := Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = conn.Write([]byte("hello"))
			go func() { _, _ = io.Copy(io.Discard, conn); conn.Close() }()
		}
	}()
	for range 3 {
		conn, err := Dial(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(conn, make([]byte, 5)); err != nil {
			t.Fatal(err)
		}
		conn.Close()
	}
	if _, err := Listen(path); err == nil {
		t.Error("a second listener took the channel")
	}
	l.Close()
	if _, err := Dial(t.Context(), path); !errors.Is(err, ErrNobody) {
		t.Errorf("after Close: %v", err)
	}
}

func TestAListenerThatNeverAcceptsKeepsItsChannel(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "control.sock")
	l, err := Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if _, err := Listen(path); !errors.Is(err, errTaken) {
		t.Errorf("a second listener: %v", err)
	}
}
