package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/rulith-dev/rulith/internal/textfile"
)

// MaxBundleBytes is the size of the largest signature bundle. Real ones have a few kilobytes.
const MaxBundleBytes = 1 << 20

// signedBundle is a well-formed bundle.
type signedBundle struct{ *bundle.Bundle }

// parseBundle takes only a bundle that signs a file's bytes.
func parseBundle(data []byte) (signedBundle, error) {
	b, err := readBundle(data)
	// An attestation says something about a file, which need not be "run it".
	if err == nil && b.GetMessageSignature() == nil {
		return signedBundle{}, errors.New("it holds an attestation, not a signature of the file")
	}
	return b, err
}

func readBundle(data []byte) (signedBundle, error) {
	if len(data) > MaxBundleBytes {
		return signedBundle{}, fmt.Errorf("it is larger than the limit of %d MiB", MaxBundleBytes>>20)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return signedBundle{}, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return signedBundle{}, errors.New("it is empty")
	}
	var b bundle.Bundle
	if err := b.UnmarshalJSON(text); err != nil {
		if bytes.Contains(text, []byte(`"base64Signature"`)) {
			return signedBundle{}, errors.New("it is in cosign's old bundle format; sign with --new-bundle-format")
		}
		return signedBundle{}, fmt.Errorf("it is not a Sigstore bundle: %w", err)
	}
	return signedBundle{&b}, nil
}

var errUnusable = errors.New("the trusted key cannot be used")

func (b signedBundle) verify(p Pin, artifact verify.ArtifactPolicyOption) error {
	if p.Kind == Keyless {
		return b.verifyKeyless(p, artifact)
	}
	key, err := p.verifier()
	if err != nil {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(key, time.Time{}, time.Time{}), nil
	})
	verifier, err := verify.NewVerifier(material, verify.WithNoObserverTimestamps())
	if err != nil {
		return err
	}
	_, err = verifier.Verify(b.Bundle, verify.NewPolicy(artifact, verify.WithKey()))
	return err
}

// claimedDigest is the SHA-256 of what the bundle says it signs, or "".
func (b signedBundle) claimedDigest() string {
	digest := b.GetMessageSignature().GetMessageDigest()
	if digest.GetAlgorithm() != protocommon.HashAlgorithm_SHA2_256 || len(digest.GetDigest()) != sha256.Size {
		return ""
	}
	return hex.EncodeToString(digest.GetDigest())
}

// claimedSigner is who the bundle says made it.
func (b signedBundle) claimedSigner() string {
	key := b.GetVerificationMaterial().GetPublicKey()
	if key == nil {
		return b.claimedIdentity().Signer()
	}
	fingerprint, err := base64.StdEncoding.DecodeString(key.GetHint())
	if err != nil || len(fingerprint) != sha256.Size {
		return "a key that the signature does not name"
	}
	return "key " + hex.EncodeToString(fingerprint[:idBytes])
}
