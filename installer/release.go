package installer

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// placeRelease leaves a verified release in a folder that no record names yet,
// unless the one asked for is already installed and whole.
func (in *install) placeRelease(ctx context.Context) error {
	if err := in.makeProgramFolder(ctx, in.Layout.Releases(), kindTree); err != nil {
		return err
	}
	var whole *release.Verified
	if in.old != nil {
		whole, _ = in.old.Verify(ctx, in.Layout) // any fault in it is mended below
	}
	named := in.Source != ""
	if err := in.choosePublished(ctx, whole != nil); err != nil {
		return err
	}
	if in.wantsBuiltIn() {
		return in.placeBuiltIn(ctx, whole)
	}
	if whole != nil && in.Source == "" && !in.givesTrust() && !in.upgrading {
		in.adopt(whole)
		return nil
	}
	source, policy, err := in.chooseSource()
	if err != nil {
		return err
	}
	if !in.givesTrust() {
		policy.Trust = in.refresh(ctx, policy.Trust)
	}
	path, discard, err := in.fetch(ctx, source)
	defer discard()
	if err != nil {
		return err
	}
	from := in.sourceOrigin(path, policy)
	from.source, from.named = in.recordedSource(source), named
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		from.leastBytes = info.Size()
	}
	return in.placeFrom(ctx, from, whole)
}

func (in *install) placeFrom(ctx context.Context, from origin, whole *release.Verified) error {
	if whole != nil || in.DryRun {
		summary, m, err := from.inspect(ctx)
		if err != nil {
			return err
		}
		if whole != nil && isSame(whole.Summary(), summary) {
			in.adopt(whole)
			in.follow(from)
			return in.pin(ctx, from.policy.Trust)
		}
		from.leastBytes = summary.Bytes
		if in.DryRun {
			in.manifest, in.result.Release = m, Release{Version: summary.Version, Trust: summary.Signer.Describe()}
			in.outcome.note("unpack " + title(summary.Version) + " into " + in.Layout.Releases())
			return in.accept(ctx, summary, "", from, whole != nil)
		}
	}
	if err := checkRoom(in.Layout.Releases(), from.leastBytes); err != nil {
		return err
	}
	staged, folder, err := in.stage(ctx, from)
	if err != nil {
		return err
	}
	in.adopt(staged)
	in.result.Release.Path = filepath.Join(in.Layout.Releases(), folder)
	in.outcome.note("unpack " + title(staged.Summary().Version) + " into " + in.result.Release.Path)
	return in.accept(ctx, staged.Summary(), folder, from, whole != nil)
}

// isSame ignores which key made a seal: each is used once.
func isSame(a, b release.Summary) bool {
	sealed := a.Signer.Kind == trust.Seal && b.Signer.Kind == trust.Seal
	return a.Digest == b.Digest && (sealed || a.Signer.ID() == b.Signer.ID())
}

func (in *install) adopt(v *release.Verified) {
	in.manifest = v.Manifest()
	in.result.Release = Release{Version: v.Summary().Version, Path: v.Dir(), Trust: v.Summary().Signer.Describe()}
}

// accept makes a verified release the current one in the record to be.
func (in *install) accept(ctx context.Context, s release.Summary, folder string, from origin, oldIsWhole bool) error {
	if here := runtime.GOOS + "/" + runtime.GOARCH; s.Platform != "" && s.Platform != here {
		return fault.New(fault.Unverified, "%s is for %s, and this computer is %s", title(s.Version), s.Platform, here).
			Hint("install the release for %s", here)
	}
	if err := in.checkNotLower(s); err != nil {
		return err
	}
	if in.switching = oldIsWhole; oldIsWhole && in.old.Current.Digest != s.Digest {
		in.record.Previous = &in.old.Current
	}
	in.record.Current = installed.Release{
		Folder: folder, Version: s.Version, Digest: s.Digest, BuiltIn: from.builtIn,
		Source: from.source, SourceSHA256: from.policy.SHA256, InstalledAt: time.Now().UTC().Truncate(time.Second),
	}
	if s.Signer.Kind == trust.Seal {
		in.record.Current.Seal = &s.Signer
	}
	return in.pin(ctx, from.policy.Trust)
}
