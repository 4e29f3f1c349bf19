// Package pack turns a folder into a signed release.
//
// It never changes the folder. What it signs is what it writes: each file is
// hashed again on its way into the archive. The same files give the same
// manifest and the same entries, whatever their times, owners and umask.
package pack

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

// Options says what to pack. Describe needs no Out and no Signer.
type Options struct {
	Dir, Version, Out string
	Signer            *trust.Signer
	// Allow names the files that may go in though they look like secrets:
	// by their path in the release, or on this computer.
	Allow []string
}

// Result describes the archive that was written.
type Result struct {
	Archive string   `json:"archive"`
	SHA256  string   `json:"sha256"` // of the archive
	Version string   `json:"version"`
	Digest  string   `json:"digest"` // SHA-256 of the manifest
	KeyID   string   `json:"keyId"`
	Files   int      `json:"files"`
	Bytes   int64    `json:"bytes"`
	Roles   []string `json:"roles"`
	LeftOut []string `json:"leftOut,omitempty"`
	Allowed []string `json:"allowed,omitempty"`
}

// Pack writes the signed archive, whole or not at all.
func Pack(ctx context.Context, o Options) (Result, error) {
	if name := strings.ToLower(o.Out); !strings.HasSuffix(name, ".tar.gz") && !strings.HasSuffix(name, ".tgz") {
		return Result{}, fault.New(fault.Usage, "the archive's name %q does not end in .tar.gz or .tgz", o.Out).
			Hint("give --out a name like release-1.4.0.tar.gz")
	}
	contents, err := Describe(ctx, o)
	if err != nil {
		return Result{}, err
	}
	bundle, err := o.Signer.Sign(contents.Encoded)
	if err != nil {
		return Result{}, fault.New(fault.Failed, "cannot sign %s: %w", manifest.FileName, err)
	}
	if err := os.MkdirAll(filepath.Dir(o.Out), 0o755); err != nil {
		return Result{}, fault.New(fault.Failed, "cannot write %s: %w", o.Out, err).Hint("choose another place with --out")
	}
	archiveDigest, err := writeArchive(ctx, o, contents, bundle)
	if err != nil {
		return Result{}, err
	}

	digest := sha256.Sum256(contents.Encoded)
	result := Result{
		Archive: o.Out, SHA256: archiveDigest, Version: o.Version, Digest: hex.EncodeToString(digest[:]),
		KeyID: o.Signer.Pin().ID(), Files: len(contents.Manifest.Files), Bytes: contents.Bytes,
		Roles: []string{}, LeftOut: contents.LeftOut, Allowed: contents.Allowed,
	}
	for _, name := range []string{"agent", "worker"} {
		if _, ok := contents.Manifest.Role(name); ok {
			result.Roles = append(result.Roles, name)
		}
	}
	return result, nil
}
