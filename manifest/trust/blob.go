package trust

import (
	"encoding/hex"
	"os"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

// VerifyFile checks a bundle over any file, as Sigstore's conformance protocol
// asks. The subject is a path or, if there is no such file, "sha256:HEX". Unlike
// a release's, this bundle may hold an attestation about the file.
func (p Pin) VerifyFile(subject, bundlePath string) error {
	text, err := textfile.Read(bundlePath, MaxBundleBytes)
	var signed signedBundle
	if err == nil {
		signed, err = readBundle(text)
	}
	if err != nil {
		return fault.New(fault.Unverified, "the bundle %s cannot be read", bundlePath).Detail(err.Error()).
			Hint("give a Sigstore bundle, as cosign 3's `sign-blob --bundle` writes it")
	}

	var artifact verify.ArtifactPolicyOption
	file, err := os.Open(subject)
	if err == nil {
		defer file.Close()
		artifact = verify.WithArtifact(file)
	} else if text, isDigest := strings.CutPrefix(subject, "sha256:"); isDigest {
		if digest, badHex := hex.DecodeString(text); badHex == nil && len(digest) == 32 {
			artifact = verify.WithArtifactDigest("sha256", digest)
		}
	}
	if artifact == nil {
		return fault.New(fault.Usage, "%w", err).Hint("name the signed file, or give its digest as sha256:HEX")
	}
	if err := signed.verify(p, artifact); err != nil {
		return fault.New(fault.Unverified, "%s does not verify", subject).
			Detail(err.Error(), "expected "+p.Signer(), "actual   "+signed.claimedSigner()).
			Hint("check that the file, the bundle and the trust belong together")
	}
	return nil
}
