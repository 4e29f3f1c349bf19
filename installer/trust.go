package installer

import (
	"context"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Signer is one pin, as people see it.
type Signer struct {
	ID       string     `json:"id"`
	Kind     trust.Kind `json:"kind"`
	Identity string     `json:"identity,omitempty"`
	Issuer   string     `json:"issuer,omitempty"`
	InUse    bool       `json:"inUse"` // it vouches for the installed release
}

// Signers lists whom the install trusts.
func Signers(l folders.Layout) ([]Signer, error) {
	r, err := installed.Load(l)
	if err != nil {
		return nil, err
	}
	pins := r.Trust
	if r.Current.Seal != nil {
		pins = append(r.Signers(), pins...)
	}
	signers := []Signer{}
	for _, pin := range pins {
		inUse := release.SignedBy(r.Dir(l), trust.Set{pin})
		signers = append(signers, Signer{pin.ID(), pin.Kind, pin.Identity, pin.Issuer, inUse})
	}
	return signers, nil
}

// AddTrust accepts releases of one more publisher. For one that is pinned, it renews the trusted root.
func AddTrust(ctx context.Context, l folders.Layout, pin trust.Pin, terminal Terminal) (Outcome, error) {
	return changeTrust(ctx, l, "rulith trust add ...", terminal, func(r *installed.Record, outcome *Outcome) error {
		switch i := slices.IndexFunc(r.Trust, func(p trust.Pin) bool { return p.ID() == pin.ID() }); {
		case i < 0:
			r.Trust = append(r.Trust, pin)
			outcome.note("trust releases " + pin.Describe())
		case r.Trust[i] != pin:
			r.Trust[i] = pin
			outcome.note("renew the trusted root for " + pin.Signer())
		}
		return nil
	})
}

// RemoveTrust drops a publisher, unless the installed release depends on it.
func RemoveTrust(ctx context.Context, l folders.Layout, id string, terminal Terminal) (Outcome, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	return changeTrust(ctx, l, "rulith trust remove ID", terminal, func(r *installed.Record, outcome *Outcome) error {
		if r.Current.Seal != nil && r.Current.Seal.ID() == id {
			return errStranded(r)
		}
		i := slices.IndexFunc(r.Trust, func(p trust.Pin) bool { return p.ID() == id })
		if i < 0 {
			return fault.New(fault.Usage, "no trusted signer has the id %q", id).Hint("see `rulith trust list`")
		}
		outcome.note("stop trusting releases " + r.Trust[i].Describe())
		r.Trust = slices.Delete(r.Trust, i, i+1)
		return nil
	})
}

func errStranded(r *installed.Record) error {
	return fault.New(fault.Failed, "without that signer, the installed %s could not start", title(r.Current.Version)).
		Hint("first `rulith trust add` the new signer and `rulith upgrade` to a release of theirs")
}

func changeTrust(ctx context.Context, l folders.Layout, command string, terminal Terminal, edit func(*installed.Record, *Outcome) error) (Outcome, error) {
	if err := checkMayReplace(l, command); err != nil {
		return Outcome{}, err
	}
	t, err := begin(ctx, l, l.IsSystem, false, terminal)
	if err != nil {
		return Outcome{}, err
	}
	defer t.end()
	r, err := installed.Load(l)
	if err != nil {
		return Outcome{}, err
	}
	if r.Trial != nil {
		return Outcome{}, fault.New(fault.Failed, "an upgrade was interrupted").Hint("run `rulith upgrade` to finish it first")
	}
	if err := edit(r, &t.outcome); err != nil || !t.outcome.Changed {
		return t.outcome, err
	}
	if !release.SignedBy(r.Dir(l), r.Signers()) {
		return Outcome{}, errStranded(r)
	}
	if r.Previous != nil {
		if previous := (installed.Record{Current: *r.Previous, Trust: r.Trust}); !release.SignedBy(previous.Dir(l), previous.Signers()) {
			t.outcome.warn("`rulith rollback` cannot go back to "+title(r.Previous.Version)+", whose signer is not trusted", "")
		}
	}
	if err := r.Save(l); err != nil {
		return Outcome{}, err
	}
	// It checks the next start of a role against the record that it holds. One that is down reads the new one.
	_, _ = control.Reload(ctx, l)
	return t.outcome, nil
}
