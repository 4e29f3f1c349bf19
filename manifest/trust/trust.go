// Package trust decides who may vouch for a release, and signs as one who does.
//
// Trust is a set of pins. A signature is a Sigstore bundle, the same that cosign
// writes and reads. Verification never touches the network or the clock. A
// pinned key is the whole of its trust, so log entries and timestamps are neither
// needed nor believed. A pinned identity needs them, and carries the trusted root
// that they are checked against.
package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/rulith-dev/rulith/internal/fault"
)

// Kind is the reason that a key is trusted.
type Kind string

// The kinds of pin.
const (
	Key  Kind = "key"  // a publisher's key
	Seal Kind = "seal" // a one-time key made on this computer
	// Keyless is an identity for which Sigstore issues short-lived certificates.
	Keyless Kind = "keyless"
)

// Pin is one trusted signer. Its JSON form is stored.
type Pin struct {
	Kind      Kind   `json:"kind"`
	PublicKey string `json:"publicKey,omitempty"` // PEM

	Identity    string     `json:"identity,omitempty"`
	Issuer      string     `json:"issuer,omitempty"`
	TrustedRoot string     `json:"trustedRoot,omitempty"` // JSON
	Repository  Repository `json:"repository,omitzero"`   // where that came from, unless from a file
}

// idBytes is how much of a key's fingerprint people see. Verification uses the whole key.
const idBytes = 8

// ID names the signer: the start of the SHA-256 of its key's DER form, or of its identity and issuer.
func (p Pin) ID() string { return hex.EncodeToString(p.fingerprint()[:idBytes]) }

func (p Pin) fingerprint() []byte {
	name := []byte(p.Identity + "\x00" + p.Issuer)
	if block, _ := pem.Decode([]byte(p.PublicKey)); block != nil {
		name = block.Bytes
	}
	sum := sha256.Sum256(name)
	return sum[:]
}

// Describe says what a signature by this pin means.
func (p Pin) Describe() string {
	if p.Kind == Seal {
		return "sealed on this computer"
	}
	return "signed by " + p.Signer()
}

// Signer is who the pin stands for.
func (p Pin) Signer() string {
	if p.Kind == Keyless {
		return fmt.Sprintf("%s (issuer %s)", p.Identity, p.Issuer)
	}
	return string(p.Kind) + " " + p.ID()
}

// Set is the signers that are trusted. The zero Set accepts nothing.
type Set []Pin

// Verify returns the pin whose key signed exactly these bytes. Its error has exit code 4.
func (s Set) Verify(artifact, bundle []byte) (Pin, error) {
	if len(s) == 0 {
		return Pin{}, fault.New(fault.Unverified, "no signer is trusted").
			Hint("give the publisher's public key with --key")
	}
	signed, err := parseBundle(bundle)
	if err != nil {
		return Pin{}, fault.New(fault.Unverified, "the signature cannot be read").Detail(err.Error()).
			Hint("get the release again; its signature must be a Sigstore bundle, as `rulith release pack` and cosign 3's `sign-blob --bundle` write")
	}
	var unusable []string
	for _, pin := range s {
		err := signed.verify(pin, verify.WithArtifact(bytes.NewReader(artifact)))
		if err == nil {
			return pin, nil
		}
		if errors.Is(err, errUnusable) || pin.Kind == Keyless && pin.Signer() == signed.claimedSigner() {
			unusable = append(unusable, fmt.Sprintf("%s: %v", pin.Signer(), err))
		}
	}
	return Pin{}, s.explain(signed, artifact).Detail(unusable...)
}

// explain words a refusal from what the bundle says of itself, none of which is proven.
func (s Set) explain(signed signedBundle, artifact []byte) *fault.Error {
	actual := sha256.Sum256(artifact)
	if expected := signed.claimedDigest(); expected != "" && expected != hex.EncodeToString(actual[:]) {
		return fault.New(fault.Unverified, "the signature is for other content: the manifest was changed after it was signed").
			Detail("expected sha256 "+expected, fmt.Sprintf("actual   sha256 %x", actual)).
			Hint("get the release again from its publisher")
	}
	signer := signed.claimedSigner()
	refusal := fault.New(fault.Unverified, "the signature was not made by a trusted key")
	for _, pin := range s {
		if pin.Kind == Keyless && signer == pin.Signer() {
			return fault.New(fault.Unverified, "the signature names a trusted identity, but Sigstore's proof of it does not hold").
				Hint("get the release again from its publisher, and check that the trusted root is current")
		}
		if signer == "key "+pin.ID() {
			return fault.New(fault.Unverified, "the signature names trusted key %s, but is damaged or forged", pin.ID()).
				Hint("get the release again from its publisher")
		}
		refusal = refusal.Detail("expected " + pin.Signer())
	}
	return refusal.Detail("actual   " + signer).
		Hint("check that --key or --certificate-identity is the publisher's, and that the release came from that publisher")
}
