package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestOneHolderAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := Wait(ctx, path); !errors.Is(err, ErrHeld) {
		t.Fatalf("second holder: %v", err)
	}
	time.AfterFunc(10*time.Millisecond, first.Release)
	second, err := Wait(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	second.Release()
}

func TestDiscardedLocksStillExcludeAndLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 25 {
				lock, err := Wait(t.Context(), filepath.Join(dir, "lock"))
				if err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) != 1 {
					t.Error("two holders at once")
				}
				time.Sleep(time.Millisecond)
				holders.Add(-1)
				lock.Discard()
			}
		})
	}
	all.Wait()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}
