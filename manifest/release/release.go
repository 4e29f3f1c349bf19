// Package release proves that an archive or a folder holds exactly the files
// that a trusted manifest lists, and unpacks it while doing so.
//
// Each byte is read once, and the bytes that are hashed are the bytes that are
// written, so a source that changes meanwhile cannot slip anything past. Only
// regular files and folders are ever made, under names that were checked first.
// A fault in the release is exit 4 and names every cause; a fault of this
// machine, such as a full disk, is exit 1. Only a check that passed makes a Verified.
package release

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/removal"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// Policy says which release is accepted. The zero Policy accepts none.
type Policy struct {
	// Trust holds the signers, one of whom must have signed the manifest.
	Trust trust.Set
	// SHA256 is the digest of the whole archive. Alone, it makes a sealed
	// release. Beside Trust, both must hold and the release is the signer's.
	SHA256 string
	// Bundle is a signature file to use in place of the release's own.
	Bundle string
}

func (p Policy) seals() bool { return p.SHA256 != "" && len(p.Trust) == 0 }

// Progress is told how many of a source's bytes were read. It may be nil, and
// is never called twice at once.
type Progress func(done, total int64)

// Summary describes a release that passed.
type Summary struct {
	Version  string    `json:"version"`
	Platform string    `json:"platform,omitempty"`
	Digest   string    `json:"digest"` // SHA-256 of the manifest
	Signer   trust.Pin `json:"signer"`
	Files    int       `json:"files"`
	Bytes    int64     `json:"bytes"`
}

// Verified is a folder whose signature and every byte were just checked.
type Verified struct {
	dir      string
	manifest *manifest.Manifest
	summary  Summary
}

// Dir is the folder's real path.
func (v *Verified) Dir() string { return v.dir }

// Manifest is what was signed.
func (v *Verified) Manifest() *manifest.Manifest { return v.manifest }

// Summary describes the release.
func (v *Verified) Summary() Summary { return v.summary }

// Path is the real path of a file that the manifest lists.
func (v *Verified) Path(rel string) (string, error) {
	if _, listed := v.manifest.Files[rel]; !listed {
		return "", fault.New(fault.Usage, "%q is not a file of %s", rel, title(v.manifest)).
			Hint("name a file as %s lists it", filepath.Join(v.dir, manifest.FileName))
	}
	return filepath.Join(v.dir, filepath.FromSlash(rel)), nil
}

// VerifyDir checks an installed release, offline: its signature, every byte
// and the executable bits.
func VerifyDir(ctx context.Context, dir string, t trust.Set) (*Verified, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, fault.New(fault.Unverified, "cannot open the release: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	// The signature is checked and the manifest parsed while the files are hashed.
	var signed *listing
	refusal := make(chan error, 1)
	go func() {
		var err error
		if signed, err = folderListing(dir, Policy{Trust: t}); err != nil {
			stop()
		}
		refusal <- err
	}()
	held, err := (&walk{}).run(ctx, dir)
	if err := <-refusal; err != nil {
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	held.compareModes(signed.manifest)
	if err := held.match(signed.manifest); err != nil {
		return nil, err
	}
	return &Verified{dir, signed.manifest, signed.summary(held)}, nil
}

// Inspect checks an archive or a folder as Stage would, and writes nothing.
func Inspect(ctx context.Context, source string, p Policy, progress Progress) (Summary, *manifest.Manifest, error) {
	signed, held, err := read(ctx, source, p, nil, progress)
	if err != nil {
		return Summary{}, nil, err
	}
	return signed.summary(held), signed.manifest, nil
}

// Stage makes dir, which must not exist, a checked copy of source: without a
// top folder, read-only, readable by every account, and safe on disk. Its top
// stays writable by the owner, so that it can be renamed. On an error nothing is left.
func Stage(ctx context.Context, source, dir string, p Policy, progress Progress) (*Verified, error) {
	return stage(dir, func(out *staging) (*listing, *contents, error) { return read(ctx, source, p, out, progress) })
}

func stage(dir string, fill func(*staging) (*listing, *contents, error)) (_ *Verified, err error) {
	out, err := newStaging(dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		out.close()
		if err != nil {
			if left := Remove(dir); left != nil {
				err = fault.From(err).Hint("remove %s, which is left over: %v", dir, left)
			}
		}
	}()
	signed, held, err := fill(out)
	if err != nil {
		return nil, err
	}
	if err := out.finish(signed, held); err != nil {
		return nil, cannotWrite(dir, err)
	}
	resolved, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	return &Verified{resolved, signed.manifest, signed.summary(held)}, nil
}

// Remove deletes a staged or installed release. A missing one is fine.
func Remove(dir string) error { return removal.Tree(dir) }

// read checks source, and copies it to out unless that is nil.
func read(ctx context.Context, source string, p Policy, out *staging, progress Progress) (*listing, *contents, error) {
	if progress == nil {
		progress = func(int64, int64) {}
	}
	info, err := os.Stat(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, fault.New(fault.Usage, "%s does not exist", source).Hint(sourceHint)
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return readFolder(ctx, source, p, out, progress)
	case info.Mode().IsRegular():
		return readArchive(ctx, source, p, out, progress)
	}
	return nil, nil, fault.New(fault.Usage, "%s is neither a file nor a folder", source).Hint(sourceHint)
}

const sourceHint = "name a release: a .tar.gz, a .zip or a folder"

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
