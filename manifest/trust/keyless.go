package trust

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

const maxRootBytes = 1 << 20

// NewKeyless trusts exactly one identity, as vouched for by one issuer. It
// accepts nothing until WithRoot or Refreshed has given it a trusted root.
func NewKeyless(identity, issuer string) (Pin, error) {
	p := Pin{Kind: Keyless, Identity: strings.TrimSpace(identity), Issuer: strings.TrimSpace(issuer)}
	if p.Identity == "" || p.Issuer == "" {
		return Pin{}, fault.New(fault.Usage, "keyless trust needs both an identity and an issuer").
			Hint("give --certificate-identity ID and --certificate-oidc-issuer URL")
	}
	return p, nil
}

// WithRoot is p with the trusted root in a file, which then never changes by itself.
func (p Pin) WithRoot(path string) (Pin, error) {
	text, err := textfile.Read(path, maxRootBytes)
	if err == nil {
		p.TrustedRoot, err = compactRoot(text)
	}
	if err != nil {
		return Pin{}, fault.New(fault.Usage, "%s is not a Sigstore trusted root: %w", path, err).
			Hint("give a trusted_root.json, as `cosign trusted-root create` writes it")
	}
	p.Repository = Repository{}
	return p, nil
}

func compactRoot(text []byte) (string, error) {
	if _, err := root.NewTrustedRootFromJSON(text); err != nil {
		return "", err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, text)
	return compact.String(), err
}

// verifyKeyless judges the certificate at the time that the log or a timestamp
// authority gives, never at the present one. So it holds years later.
func (b signedBundle) verifyKeyless(p Pin, artifact verify.ArtifactPolicyOption) error {
	if p.Identity == "" || p.Issuer == "" || p.TrustedRoot == "" {
		return errors.New("the pin lacks its identity, issuer or trusted root")
	}
	material, err := root.NewTrustedRootFromJSON([]byte(p.TrustedRoot))
	if err != nil {
		return fmt.Errorf("the pinned trusted root is damaged: %w", err)
	}
	options := b.logOptions()
	// A private Sigstore may run without a certificate transparency log.
	if len(material.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(material, options...)
	if err != nil {
		return err
	}
	// The two patterns stay empty: only the exact strings match.
	identity, err := verify.NewShortCertificateIdentity(p.Issuer, "", p.Identity, "")
	if err != nil {
		return err
	}
	_, err = verifier.Verify(b.Bundle, verify.NewPolicy(artifact, verify.WithCertificateIdentity(identity)))
	return err
}

// logOptions asks for a transparency log entry and a proven time. Timestamps need not be there, but must hold if they are.
func (b signedBundle) logOptions() []verify.VerifierOption {
	options := []verify.VerifierOption{verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1)}
	if stamps, _ := b.Timestamps(); len(stamps) > 0 {
		options = append(options, verify.WithSignedTimestamps(1))
	}
	return options
}

// claimedIdentity is who the bundle's certificate says signed it; zero if it has none.
func (b signedBundle) claimedIdentity() Pin {
	content, err := b.VerificationContent()
	if err != nil || content.Certificate() == nil {
		return Pin{}
	}
	summary, _ := certificate.SummarizeCertificate(content.Certificate()) // what is missing stays blank
	return Pin{Kind: Keyless, Identity: summary.SubjectAlternativeName, Issuer: summary.Issuer}
}
