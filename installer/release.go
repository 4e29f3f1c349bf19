package installer

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/download"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/manifest"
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

// follow records that the installed release has moved, or the next upgrade would ask the old place.
func (in *install) follow(from origin) {
	current := &in.record.Current
	if from.named && !current.BuiltIn && (from.source != current.Source || from.policy.SHA256 != "") {
		current.Source, current.SourceSHA256 = from.source, from.policy.SHA256
	}
}

func (in *install) givesTrust() bool { return len(in.Policy.Trust) > 0 || in.Policy.SHA256 != "" }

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

func (in *install) explainPinned(err error) error {
	if err == nil || in.givesTrust() || fault.CodeOf(err) != fault.Unverified {
		return err
	}
	return fault.From(err).Hint("the trust pinned at install was used; --key or --sha256 pins anew")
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

func (in *install) stage(ctx context.Context, from origin) (*release.Verified, string, error) {
	suffix := newSuffix()
	staging := filepath.Join(in.Layout.Releases(), stagingName+suffix)
	staged, err := from.stage(ctx, staging)
	if err != nil {
		return nil, "", err
	}
	folder := folderName(staged.Summary().Version) + suffix
	dir := filepath.Join(in.Layout.Releases(), folder)
	in.undos = append(in.undos, func(context.Context) error { return removal.Tree(dir) })
	if err := atomicfile.Rename(staging, dir); err != nil {
		_ = removal.Tree(staging)
		return nil, "", err
	}
	// Until now the top had to be writable, or some systems would not rename it.
	if err := os.Chmod(dir, 0o555); err != nil {
		return nil, "", err
	}
	return staged, folder, atomicfile.SyncDir(in.Layout.Releases())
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

// prune removes releases that the record does not name, and what killed installs left.
func (in *install) prune(ctx context.Context) {
	if !in.DryRun {
		atomicfile.Sweep(in.Layout.Binary()) // on Windows, an earlier program that was still running
	}
	for _, dir := range releaseFolders(in.Layout.Releases()) {
		name := filepath.Base(dir)
		if name == in.record.Current.Folder || in.record.Previous != nil && name == in.record.Previous.Folder {
			continue
		}
		in.attempt(ctx, change{what: "remove " + dir, do: func() error { return removal.Tree(dir) }},
			"an old release still takes up space", "remove it by hand")
	}
}

// Every release folder ends in a random suffix. A repair can so be staged
// beside the damaged copy, and our folders can be told from anyone else's.
const (
	stagingName = ".staging"
	suffixMark  = "-r"
	suffixBytes = 6
)

func newSuffix() string {
	random := make([]byte, suffixBytes)
	_, _ = rand.Read(random) // never fails
	return suffixMark + hex.EncodeToString(random)
}

func releaseFolders(releases string) []string {
	suffix := suffixMark + strings.Repeat("[0-9a-f]", 2*suffixBytes)
	// Unpacking uses a sibling of the staging folder for a moment.
	return matching(releases, "*"+suffix, stagingName+suffix+".*")
}

// folderName keeps of a version what is harmless in a file name.
func folderName(version string) string {
	name := strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, version)
	if name == "" || name[0] < '0' || name[0] > '9' {
		name = "release" + name
	}
	return name[:min(len(name), 40)]
}

func title(version string) string {
	if version == "" {
		return "the release"
	}
	return "release " + version
}
