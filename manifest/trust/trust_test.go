package trust

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/rulith-dev/rulith/internal/fault"
)

const artifact = "the manifest\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(fault.From(err).Text())
	}
	return value
}

func write(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func seal(t testing.TB, content string) ([]byte, Pin) {
	t.Helper()
	bundle, pin, err := SealBytes([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return bundle, pin
}

func fails(t *testing.T, err error, code fault.Code, words ...string) {
	t.Helper()
	if fault.CodeOf(err) != code {
		t.Errorf("got %v, want exit %d with %q", err, code, words)
		return
	}
	for _, word := range words {
		if text := fault.From(err).Text(); !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

func keysOfEveryKind() map[string]crypto.Signer {
	return map[string]crypto.Signer{
		"P-256":   must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		"P-384":   must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)),
		"P-521":   must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)),
		"Ed25519": ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)),
		"RSA":     must(rsa.GenerateKey(rand.Reader, 2048)),
	}
}

func TestEveryKindOfKey(t *testing.T) {
	_, other := seal(t, artifact)
	for name, key := range keysOfEveryKind() {
		signer := must(LoadSigner(write(t, must(cryptoutils.MarshalPrivateKeyToPEM(key))), nil))
		pin := must(LoadKey(write(t, must(cryptoutils.MarshalPublicKeyToPEM(key.Public())))))
		bundle := must(signer.Sign([]byte(artifact)))
		if got, err := (Set{other, pin}).Verify([]byte(artifact), bundle); got != pin || got.Describe() != "signed by key "+pin.ID() {
			t.Errorf("%s: %v, %v", name, got, err)
		}
		_, err := Set{pin}.Verify([]byte(artifact+" "), bundle)
		fails(t, err, fault.Unverified)
	}
	weak := must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader))
	_, err := LoadKey(write(t, must(cryptoutils.MarshalPublicKeyToPEM(weak.Public()))))
	fails(t, err, fault.Usage, "cannot be used", "P-256")
}

func TestRefusals(t *testing.T) {
	bundle, pin := seal(t, artifact)
	otherBundle, other := seal(t, artifact)
	if got := must(Set{pin}.Verify([]byte(artifact), bundle)).Describe(); got != "sealed on this computer" {
		t.Error(got)
	}
	swap := func(bundle, from, to []byte) string {
		return strings.Replace(string(bundle), base64.StdEncoding.EncodeToString(from), base64.StdEncoding.EncodeToString(to), 1)
	}
	signed, changed := sha256.Sum256([]byte(artifact)), sha256.Sum256([]byte("changed"))
	attestation, _, _ := strings.Cut(string(bundle), `"messageSignature"`)
	attestation += `"dsseEnvelope":{"payload":"e30=","payloadType":"application/vnd.in-toto+json","signatures":[{"sig":"AA=="}]}}`

	for _, c := range []struct {
		set             Set
		content, bundle string
		words           []string
	}{
		{nil, artifact, string(bundle), []string{"no signer is trusted"}},
		{Set{other}, artifact, string(bundle), []string{"expected seal " + other.ID(), "actual   key " + pin.ID()}},
		{Set{pin}, "changed", string(bundle), []string{fmt.Sprintf("expected sha256 %x", signed), fmt.Sprintf("actual   sha256 %x", changed)}},
		{Set{pin}, "changed", swap(bundle, signed[:], changed[:]), []string{"damaged or forged"}},
		{Set{pin}, artifact, swap(otherBundle, other.fingerprint(), pin.fingerprint()), []string{"damaged or forged"}},
		{Set{{Kind: "later", PublicKey: pin.PublicKey}}, artifact, string(bundle), []string{`"later" is unknown`}},
		{Set{pin}, artifact, attestation, []string{"attestation"}},
		{Set{pin}, artifact, "", []string{"empty"}},
		{Set{pin}, artifact, string(bundle[:50]), []string{"not a Sigstore bundle"}},
		{Set{pin}, artifact, `{"base64Signature":"AA=="}`, []string{"old bundle format"}},
		{Set{pin}, artifact, string(bundle) + strings.Repeat(" ", MaxBundleBytes), []string{"limit"}},
	} {
		_, err := c.set.Verify([]byte(c.content), []byte(c.bundle))
		fails(t, err, fault.Unverified, c.words...)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	for name, save := range map[string]func([]byte) []byte{
		"BOM and CRLF": func(b []byte) []byte { return []byte("\ufeff" + strings.ReplaceAll(string(b), "\n", "\r\n")) },
		"indented":     func(b []byte) []byte { return []byte("  " + strings.ReplaceAll(string(b), "\n", " \n  ")) },
		"from a page":  func(b []byte) []byte { return []byte(strings.ReplaceAll(string(b), " KEY", "\u00a0KEY")) },
		"UTF-16": func(b []byte) (out []byte) {
			for _, r := range "\ufeff" + string(b) {
				out = binary.LittleEndian.AppendUint16(out, uint16(r))
			}
			return out
		},
	} {
		signer := must(LoadSigner(write(t, save(must(cryptoutils.MarshalPrivateKeyToPEM(key)))), nil))
		pin := must(LoadKey(write(t, save([]byte(signer.Pin().PublicKey)))))
		if got, err := (Set{pin}).Verify([]byte(artifact), save(must(signer.Sign([]byte(artifact))))); got != signer.Pin() {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestKeyPair(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "keys", "k")
	pin := must(WriteKeyPair(prefix, []byte("right")))
	private := must(os.ReadFile(prefix + ".key"))
	_, err := WriteKeyPair(prefix, nil)
	fails(t, err, fault.Failed, "never overwritten")
	if writePair(prefix, nil, nil) == nil || !bytes.Equal(private, must(os.ReadFile(prefix+".key"))) {
		t.Error("a key that appeared after the check was overwritten")
	}
	if must(LoadSigner(prefix+".key", []byte("right"))).Pin() != pin || must(LoadKey(prefix+".pub")) != pin {
		t.Error("the halves differ")
	}
	if _, err = LoadSigner(prefix+".key", nil); !errors.Is(err, ErrPassword) {
		t.Errorf("without the password: %v", err)
	}
	for password, cause := range map[string]string{"right\r": "a line break", "\xff\xferight": "byte order mark", `"right"`: "in quotes"} {
		_, err = LoadSigner(prefix+".key", []byte(password))
		fails(t, err, fault.Usage, cause)
	}
	_, err = LoadKey(prefix + ".key")
	fails(t, err, fault.Usage, "expected PUBLIC KEY", "actual   ENCRYPTED SIGSTORE PRIVATE KEY", "keep it secret")
	_, err = LoadSigner(prefix+".pub", nil)
	fails(t, err, fault.Usage, "expected PRIVATE KEY", "actual   PUBLIC KEY")
	_, err = LoadSigner(write(t, private[:100]), nil)
	fails(t, err, fault.Usage, "no complete PEM block")
	_, err = LoadSigner(string(private), nil)
	fails(t, err, fault.Usage, "the key itself")
}

func FuzzVerify(f *testing.F) {
	bundle, _ := seal(f, artifact)
	own, pin := seal(f, "something else")
	f.Add(bundle)
	f.Add(own)
	f.Fuzz(func(t *testing.T, bundle []byte) {
		_, err := Set{pin}.Verify([]byte(artifact), bundle)
		fails(t, err, fault.Unverified)
	})
}

func BenchmarkVerify(b *testing.B) {
	content := strings.Repeat("x", 700_000) // the manifest of 5,000 files
	bundle, pin := seal(b, content)
	for b.Loop() {
		must(Set{pin}.Verify([]byte(content), bundle))
	}
}
