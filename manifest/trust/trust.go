// Package trust decides who may vouch for a release, and signs as one who does.
//
// Trust is a set of pinned public keys. A signature is a Sigstore bundle, the
// same that cosign writes and reads. Verification never touches the network or
// the clock: a pinned key is the whole of the trust, so transparency-log entries
// and timestamps in a bundle are neither needed nor believed.
package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"fmt"

	"github.com/rulith-dev/rulith/internal/fault"
)

// Kind is the reason that a key is trusted.
type Kind string

// The kinds of pin.
const (
	Key  Kind = "key"  // a publisher's key
	Seal Kind = "seal" // a one-time key made on this computer
)

// Pin is one trusted signer. Its JSON form is stored.
type Pin struct {
	Kind      Kind   `json:"kind"`
	PublicKey string `json:"publicKey"` // PEM
}

// idBytes is how much of a key's fingerprint people see. Verification uses the whole key.
const idBytes = 8

// ID names the key: the start of the SHA-256 of its DER form, in hex.
func (p Pin) ID() string { return hex.EncodeToString(p.fingerprint()[:idBytes]) }

func (p Pin) fingerprint() []byte {
	var der []byte
	if block, _ := pem.Decode([]byte(p.PublicKey)); block != nil {
		der = block.Bytes
	}
	sum := sha256.Sum256(der)
	return sum[:]
}

// Describe says what a signature by this pin means.
func (p Pin) Describe() string {
	if p.Kind == Seal {
		return "sealed on this computer"
	}
	return "signed by key " + p.ID()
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
		verifier, err := pin.verifier()
		if err != nil {
			unusable = append(unusable, fmt.Sprintf("trusted key %s cannot be used: %v", pin.ID(), err))
		} else if signed.verify(verifier, artifact) == nil {
			return pin, nil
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
		if signer == "key "+pin.ID() {
			return fault.New(fault.Unverified, "the signature names trusted key %s, but is damaged or forged", pin.ID()).
				Hint("get the release again from its publisher")
		}
		refusal = refusal.Detail(fmt.Sprintf("expected %s %s", pin.Kind, pin.ID()))
	}
	return refusal.Detail("actual   " + signer).
		Hint("check that --key is the publisher's public key, and that the release came from that publisher")
}
