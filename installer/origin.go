package installer

import (
	"context"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/release"
)

// origin is where a release comes from.
type origin struct {
	builtIn    bool
	source     string
	named      bool // by the user, and so the place to ask from now on
	policy     release.Policy
	leastBytes int64 // that it takes unpacked, as far as that is known
	inspect    func(context.Context) (release.Summary, *manifest.Manifest, error)
	stage      func(ctx context.Context, dir string) (*release.Verified, error)
}

func (in *install) sourceOrigin(source string, policy release.Policy) origin {
	return origin{
		source: source, policy: policy,
		inspect: func(ctx context.Context) (release.Summary, *manifest.Manifest, error) {
			progress, done := in.Terminal.progress("Verifying")
			defer done()
			summary, m, err := release.Inspect(ctx, source, policy, progress)
			return summary, m, in.explainPinned(err)
		},
		stage: func(ctx context.Context, dir string) (*release.Verified, error) {
			progress, done := in.Terminal.progress("Unpacking")
			defer done()
			staged, err := release.Stage(ctx, source, dir, policy, progress)
			return staged, in.explainPinned(err)
		},
	}
}

// chooseSource fills in from the record what the command line leaves out.
func (in *install) chooseSource() (source string, policy release.Policy, err error) {
	source, policy = in.Source, in.Policy
	if in.old != nil && !in.givesTrust() {
		if policy.Trust = in.old.Trust; len(policy.Trust) == 0 {
			policy.SHA256 = in.old.Current.SourceSHA256
		}
	}
	if source == "" && in.old != nil && (ondisk.Exists(in.old.Current.Source) || download.IsURL(in.old.Current.Source)) {
		source = in.old.Current.Source
	}
	switch {
	case source == "" && in.old != nil && !in.old.Current.BuiltIn:
		err = fault.New(fault.Usage, "the installed release came from %s, which is no longer there", in.old.Current.Source).
			Hint("name its archive: `rulith install SOURCE`")
	case source == "":
		err = fault.New(fault.Usage, "name the release to install").
			Hint("run `rulith install SOURCE --key PUB`, or `rulith install` alone for the built-in one")
	case len(policy.Trust) == 0 && policy.SHA256 == "":
		err = fault.New(fault.Usage, "nothing says whom to trust for %s", source).
			Hint("add --key PUB with the publisher's public key, or --sha256 HEX for an unsigned archive")
	case !download.IsURL(source):
		source, err = filepath.Abs(source)
	}
	return source, policy, err
}

// follow records that the installed release has moved, or the next upgrade would ask the old place.
func (in *install) follow(from origin) {
	current := &in.record.Current
	if from.named && !current.BuiltIn && (from.source != current.Source || from.policy.SHA256 != "") {
		current.Source, current.SourceSHA256 = from.source, from.policy.SHA256
	}
}
