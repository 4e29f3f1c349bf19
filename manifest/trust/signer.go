package trust

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"strings"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"

	"github.com/rulith-dev/rulith/internal/fault"
)

const bundleMediaType = "application/vnd.dev.sigstore.bundle.v0.3+json"

// ErrPassword is matched by the error for a private key that the password does not open.
var ErrPassword = errors.New("wrong password")

// Signer holds a private key.
type Signer struct {
	key       signature.Signer
	algorithm signature.AlgorithmDetails
	pin       Pin
}

// LoadSigner reads a private key from a PEM file: cosign's encrypted kind, or
// PKCS #8, SEC 1 or PKCS #1 as OpenSSL writes them.
func LoadSigner(path string, password []byte) (*Signer, error) {
	const hint = "give the .key file that `rulith release keygen` or `cosign generate-key-pair` wrote"
	block, err := readKey(path, "PRIVATE KEY", "private key")
	if err != nil {
		return nil, fault.From(err).Hint(hint)
	}
	key, err := cryptoutils.UnmarshalPEMToPrivateKey(pem.EncodeToMemory(block), passwordFunc(password))
	if err != nil && blamesPassword(err) {
		return nil, fault.New(fault.Usage, "%w for %s", ErrPassword, path).
			Detail("expected the password that the key was made with", "actual   "+describePassword(string(password))).
			Hint("set COSIGN_PASSWORD to it, or unset that to be asked on a terminal")
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "the private key %s is damaged or of an unknown kind", path).
			Detail(err.Error()).Hint(hint)
	}
	signer, err := newSigner(Key, key)
	if err != nil {
		return nil, unsupportedKey(path, err)
	}
	return signer, nil
}

// blamesPassword reads the message because none of the three decrypters exports its error.
func blamesPassword(err error) bool {
	return strings.Contains(err.Error(), "decryption failed") || strings.Contains(err.Error(), "password")
}

func newSigner(kind Kind, private crypto.PrivateKey) (*Signer, error) {
	// cosign signs a digest, which with Ed25519 takes the pre-hashed variant.
	key, err := signature.LoadDefaultSigner(private, options.WithED25519ph())
	if err != nil {
		return nil, err
	}
	public, err := key.PublicKey()
	if err != nil {
		return nil, err
	}
	algorithm, err := signature.GetDefaultAlgorithmDetails(public, options.WithED25519ph())
	if err != nil {
		return nil, err
	}
	pin, err := newPin(kind, public)
	return &Signer{key: key, algorithm: algorithm, pin: pin}, err
}

// Pin is the public half.
func (s *Signer) Pin() Pin { return s.pin }

// Sign returns a Sigstore bundle over exactly these bytes.
func (s *Signer) Sign(artifact []byte) ([]byte, error) {
	signed, err := s.key.SignMessage(bytes.NewReader(artifact))
	if err != nil {
		return nil, err
	}
	hash := s.algorithm.GetHashType().New()
	hash.Write(artifact)
	b, err := bundle.NewBundle(&protobundle.Bundle{
		MediaType: bundleMediaType,
		VerificationMaterial: &protobundle.VerificationMaterial{
			Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{
				Hint: base64.StdEncoding.EncodeToString(s.pin.fingerprint()),
			}},
		},
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: s.algorithm.GetProtoHashType(), Digest: hash.Sum(nil)},
			Signature:     signed,
		}},
	})
	if err != nil {
		return nil, err
	}
	// This also takes out the spaces that protojson varies from build to build.
	return json.Marshal(b)
}

// SealBytes signs with a one-time key and forgets its private half, so that the
// pin can never accept anything else.
func SealBytes(artifact []byte) ([]byte, Pin, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, Pin{}, err
	}
	signer, err := newSigner(Seal, key)
	if err != nil {
		return nil, Pin{}, err
	}
	signed, err := signer.Sign(artifact)
	return signed, signer.pin, err
}

// describePassword names what a shell or an editor adds unseen. A password is
// never trimmed, since cosign takes it as it is.
func describePassword(password string) string {
	switch {
	case password == "":
		return "an empty password"
	case strings.HasPrefix(password, "\ufeff"), strings.HasPrefix(password, "\xff\xfe"):
		return "one that begins with a byte order mark, as a file from Windows does"
	case password != strings.TrimSpace(password):
		return "one that begins or ends with a space or a line break"
	case strings.HasPrefix(password, `"`) && strings.HasSuffix(password, `"`):
		return "one in quotes, which cmd.exe's `set` keeps"
	}
	return "another password"
}
