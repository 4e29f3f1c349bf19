package installer

import (
	"context"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/trust"
)

func (in *install) givesTrust() bool { return len(in.Policy.Trust) > 0 || in.Policy.SHA256 != "" }

func (in *install) explainPinned(err error) error {
	if err == nil || in.givesTrust() || fault.CodeOf(err) != fault.Unverified {
		return err
	}
	return fault.From(err).Hint("the trust pinned at install was used; --key or --sha256 pins anew")
}

// pin makes publishers the trusted ones, after a question if that drops any.
func (in *install) pin(ctx context.Context, publishers trust.Set) error {
	var dropped []string
	for _, pin := range in.record.Trust {
		if !slices.ContainsFunc(publishers, func(p trust.Pin) bool { return p.ID() == pin.ID() }) {
			dropped = append(dropped, "releases "+pin.Describe())
		}
	}
	if slices.Equal(publishers, in.record.Trust) {
		return nil
	}
	in.record.Trust = publishers
	if len(dropped) == 0 {
		return nil
	}
	in.outcome.note("stop trusting " + strings.Join(dropped, " and "))
	if in.DryRun {
		return nil
	}
	return in.Terminal.ask(ctx, Question{
		Text: "Replace the pinned trust?",
		Explanation: "This release is " + in.result.Release.Trust + ".\nRulith will no longer accept " +
			strings.Join(dropped, " or ") + ".",
		Yes: "Replace the trust", No: "Keep the trust",
	})
}

// refresh brings pinned trusted roots up to date. Without the network the pinned ones serve.
func (in *install) refresh(ctx context.Context, pinned trust.Set) trust.Set {
	pins := slices.Clone(pinned)
	for i, pin := range pins {
		if fresh, err := pin.Refreshed(ctx); err == nil {
			pins[i] = fresh
		} else {
			in.outcome.warn("the pinned trusted root is used: "+err.Error(), "")
		}
	}
	return pins
}
