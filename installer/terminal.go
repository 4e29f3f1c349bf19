package installer

import (
	"context"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/release"
)

// Question has two answers, of which No is the default.
type Question struct{ Text, Explanation, Yes, No string }

// Terminal is how an install or uninstall reaches its user. Any part may be
// nil; without Confirm, every answer is no.
type Terminal struct {
	Confirm  func(context.Context, Question) (bool, error)
	Progress func(label string) (report release.Progress, done func())
	Note     func(text string)
	Password func(ctx context.Context, account string) (string, error) // for a Windows service
}

func (t Terminal) ask(ctx context.Context, q Question) error {
	if t.Confirm != nil {
		if yes, err := t.Confirm(ctx, q); yes || err != nil {
			return err
		}
	}
	return fault.New(fault.Failed, "cancelled; nothing was changed")
}

func (t Terminal) note(text string) {
	if t.Note != nil {
		t.Note(text)
	}
}

func (t Terminal) progress(label string) (release.Progress, func()) {
	if t.Progress == nil {
		return nil, func() {}
	}
	return t.Progress(label)
}
