package filelock

import (
	"context"
	"errors"
	"path/filepath"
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
