package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestWrappingKeepsCodeDetailsAndHints(t *testing.T) {
	inner := New(Unverified, "bad release: %w", fs.ErrNotExist).Detail("missing a.js").Hint("run %s", "it")
	outer := fmt.Errorf("start: %w", inner)
	if got := CodeOf(outer); got != Unverified {
		t.Errorf("code = %d", got)
	}
	if !errors.Is(outer, fs.ErrNotExist) {
		t.Error("the cause was lost")
	}
	want := "start: bad release: file does not exist\n  missing a.js\nhint: run it\n"
	if got := From(outer).Text(); got != want {
		t.Errorf("text = %q", got)
	}
	if got := New(Refused, "refused: %w", outer); got.Code != Refused || got.Fix() != "run it" {
		t.Errorf("recoded = %+v", got)
	}
}

func TestPlainErrors(t *testing.T) {
	if CodeOf(nil) != 0 || CodeOf(errors.New("x")) != Failed {
		t.Error("wrong default codes")
	}
}

func TestFileNamesCannotDriveTheTerminal(t *testing.T) {
	got := New(Failed, "a\x1b[2J").Detail("b\nhint: forged").Text()
	if want := "a\\x1b[2J\n  b\\nhint: forged\n"; got != want {
		t.Errorf("text = %q", got)
	}
}
