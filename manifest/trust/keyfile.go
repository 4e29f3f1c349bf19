package trust

import (
	"bytes"
	"crypto"
	"crypto/elliptic"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/textfile"
)

const maxKeyBytes = 64 << 10

// LoadKey reads a publisher's public key from a PEM file.
func LoadKey(path string) (Pin, error) {
	const hint = "give the publisher's .pub file, as `rulith release keygen` or `cosign generate-key-pair` writes it"
	block, err := readKey(path, "PUBLIC KEY", "public key")
	if err != nil {
		return Pin{}, fault.From(err).Hint(hint)
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey(pem.EncodeToMemory(block))
	if err != nil {
		return Pin{}, fault.New(fault.Usage, "the public key %s is damaged", path).Hint(hint)
	}
	pin, err := newPin(Key, key)
	if err == nil {
		_, err = pin.verifier()
	}
	if err != nil {
		return Pin{}, unsupportedKey(path, err)
	}
	return pin, nil
}

func newPin(kind Kind, key crypto.PublicKey) (Pin, error) {
	text, err := cryptoutils.MarshalPublicKeyToPEM(key)
	return Pin{Kind: kind, PublicKey: string(text)}, err
}

func (p Pin) verifier() (signature.Verifier, error) {
	if p.Kind != Key && p.Kind != Seal {
		return nil, fmt.Errorf("its kind %q is unknown to this rulith", p.Kind)
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(p.PublicKey))
	if err != nil {
		return nil, err
	}
	return signature.LoadDefaultVerifier(key, options.WithED25519ph())
}

func unsupportedKey(path string, cause error) error {
	return fault.New(fault.Usage, "the key %s cannot be used: %w", path, cause).
		Hint("use ECDSA P-256, P-384 or P-521, Ed25519, or RSA of 2048, 3072 or 4096 bits")
}

// readKey returns the first PEM block in the file whose type ends in suffix.
func readKey(path, suffix, what string) (*pem.Block, error) {
	if strings.Contains(path, "-----BEGIN") {
		return nil, fault.New(fault.Usage, "expected the name of the %s's file, but got the key itself", what)
	}
	text, err := textfile.Read(path, maxKeyBytes)
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the %s: %w", what, err)
	}
	// A key pasted from a page or a mail is often indented, and has no-break spaces.
	var rest []byte
	for line := range bytes.Lines(text) {
		rest = append(append(rest, bytes.Join(bytes.Fields(line), []byte(" "))...), '\n')
	}
	actual := "no complete PEM block"
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, suffix) {
			return block, nil
		}
		actual = fmt.Sprintf("%.60s", block.Type)
	}
	wrong := fault.New(fault.Usage, "%s is not a %s", path, what).Detail("expected "+suffix, "actual   "+actual)
	if strings.HasSuffix(actual, "PRIVATE KEY") {
		wrong = wrong.Hint("this is the private half of a pair: keep it secret")
	}
	return nil, wrong
}

// CheckNewKeyPair refuses a prefix under which WriteKeyPair would not write.
func CheckNewKeyPair(prefix string) error {
	if prefix == "" || os.IsPathSeparator(prefix[len(prefix)-1]) {
		return fault.New(fault.Usage, "%q does not end in a name for the keys", prefix).
			Hint("--out keys/release writes keys/release.key and keys/release.pub")
	}
	for _, path := range []string{prefix + ".key", prefix + ".pub"} {
		if _, err := os.Lstat(path); err == nil {
			return fault.New(fault.Failed, "%s already exists, and a key is never overwritten", path).
				Hint("choose another name with --out, or move the old pair away")
		}
	}
	return nil
}

// WriteKeyPair makes prefix.key and prefix.pub as cosign does: ECDSA P-256,
// the private half encrypted, even under an empty password. It never overwrites.
func WriteKeyPair(prefix string, password []byte) (Pin, error) {
	if err := CheckNewKeyPair(prefix); err != nil {
		return Pin{}, err
	}
	private, public, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), passwordFunc(password))
	if err != nil {
		return Pin{}, err
	}
	if err := writePair(prefix, private, public); err != nil {
		return Pin{}, fault.New(fault.Failed, "cannot write the key pair: %w", err).Hint("choose another place with --out")
	}
	return Pin{Kind: Key, PublicKey: string(public)}, nil
}

func writePair(prefix string, private, public []byte) error {
	dir := filepath.Dir(prefix)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := create(prefix+".key", private, 0o600); err != nil {
		return err
	}
	if err := create(prefix+".pub", public, 0o644); err != nil {
		_ = os.Remove(prefix + ".key")
		return err
	}
	return atomicfile.SyncDir(dir)
}

func create(path string, data []byte, perm fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	// This only undoes the umask, and some file systems have no modes to set.
	_ = f.Chmod(perm)
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// passwordFunc never answers nil, which sigstore takes for "no encryption".
func passwordFunc(password []byte) cryptoutils.PassFunc {
	return func(bool) ([]byte, error) { return append([]byte{}, password...), nil }
}
