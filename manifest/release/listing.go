package release

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
	"github.com/rulith-dev/rulith/manifest"
	"github.com/rulith-dev/rulith/manifest/trust"
)

const (
	// npmPackageFile names the version of an npm package, whose manifest does not.
	npmPackageFile     = "package.json"
	maxNpmPackageBytes = 1 << 20
)

// listing is a manifest whose signature holds.
type listing struct {
	manifest     *manifest.Manifest
	text, bundle []byte
	digest       [sha256.Size]byte // of text
	signer       trust.Pin
}

// isPaper says whether name is the manifest or its signature, which no manifest lists.
func isPaper(name string) bool { return name == manifest.FileName || name == manifest.BundleName }

func paperLimit(name string) int64 {
	if name == manifest.FileName {
		return manifest.MaxManifestBytes
	}
	return trust.MaxBundleBytes
}

// authenticate parses text only once a trusted signer is known to have signed
// it. A nil text or bundle is one that source does not hold.
func authenticate(source string, text, bundle []byte, p Policy) (*listing, error) {
	if text == nil {
		return nil, fault.New(fault.Unverified, "%s has no %s at its top", source, manifest.FileName).
			Hint("make a release with `rulith release pack`, or trust an unsigned archive with --sha256 HEX")
	}
	if p.Bundle != "" {
		var err error
		if bundle, err = textfile.Read(p.Bundle, trust.MaxBundleBytes); err != nil {
			return nil, fault.New(fault.Usage, "cannot read the signature: %w", err).
				Hint("give --bundle the file that `cosign sign-blob --bundle` wrote")
		}
	}
	if bundle == nil {
		return nil, fault.New(fault.Unverified, "%s is not signed: it has no %s", source, manifest.BundleName).
			Hint("give its signature with --bundle FILE, or trust an unsigned archive with --sha256 HEX alone")
	}
	signer, err := p.Trust.Verify(text, bundle)
	if err != nil {
		return nil, fault.New(fault.Unverified, "%s: %w", source, err)
	}
	m, err := manifest.Parse(text)
	if err != nil {
		return nil, fault.New(fault.Unverified, "%s: %w", source, err)
	}
	return &listing{m, text, bundle, sha256.Sum256(text), signer}, nil
}

// seal lists and signs all that an archive holds, once its digest is known to
// be the trusted one. What its own manifest lists must still be true.
func seal(source string, held *contents, text, npmPackage []byte) (*listing, error) {
	m := &manifest.Manifest{}
	var err error
	if text != nil {
		if m, err = manifest.Parse(text); err != nil {
			return nil, fault.New(fault.Unverified, "%s: %w", source, err)
		}
	}
	if m.Files == nil {
		m.Files = make(map[string]manifest.File, len(held.files))
	}
	if m.Version == "" {
		m.Version = npmVersion(npmPackage)
	}
	for _, f := range held.files {
		entry, listed := m.Files[f.name]
		if !listed {
			entry.SHA256 = hex.EncodeToString(f.sum[:])
		}
		entry.Executable = f.shouldExecute(entry)
		if entry.Size == nil {
			entry.Size = &f.size
		}
		m.Files[f.name] = entry
	}
	if err := held.match(m); err != nil {
		return nil, err
	}
	text = m.Encode()
	bundle, pin, err := trust.SealBytes(text)
	if err != nil {
		return nil, err
	}
	// What every start will do must work now.
	return authenticate(source, text, bundle, Policy{Trust: trust.Set{pin}})
}

// npmVersion is the version in a package.json, if it has one that a manifest may carry.
func npmVersion(npmPackage []byte) string {
	var p struct{ Version string }
	text, err := textfile.Decode(npmPackage)
	if err != nil || json.Unmarshal(text, &p) != nil || manifest.CheckVersion(p.Version) != nil {
		return ""
	}
	return p.Version
}

func (l *listing) summary(held *contents) Summary {
	s := Summary{
		Version: l.manifest.Version, Platform: l.manifest.Platform,
		Digest: hex.EncodeToString(l.digest[:]), Signer: l.signer, Files: len(held.files),
	}
	for _, f := range held.files {
		s.Bytes += f.size
	}
	return s
}

func title(m *manifest.Manifest) string {
	if m.Version == "" {
		return "the release"
	}
	return "release " + m.Version
}
