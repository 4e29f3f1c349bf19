package pack

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"strings"

	"github.com/rulith-dev/rulith/internal/textfile"
)

const (
	maxArmourBytes = 32 << 10
	minKeyBytes    = 48 // Ed25519 in PKCS #8
	derSequence    = 0x30
)

// isKeyFile recognises the key files that do not show a PEM header as ASCII.
func isKeyFile(data []byte) bool {
	switch {
	case len(data) < minKeyBytes || len(data) > maxArmourBytes:
		return false
	case bytes.HasPrefix(data, []byte("PuTTY-User-Key-File-")):
		return true
	case data[0] == derSequence:
		_, pkcs8 := x509.ParsePKCS8PrivateKey(data)
		_, pkcs1 := x509.ParsePKCS1PrivateKey(data)
		_, sec1 := x509.ParseECPrivateKey(data)
		return pkcs8 == nil || pkcs1 == nil || sec1 == nil
	case bytes.IndexByte(data[:4], 0) >= 0: // UTF-16
		text, err := textfile.Decode(data)
		return err == nil && holdsArmouredKey(text)
	}
	return false
}

// holdsArmouredKey reports whether a whole private key stands in data, as PEM
// or inside a JSON string. A header alone, or around a placeholder, is not one:
// npm's own manual and every PEM parser have those.
func holdsArmouredKey(data []byte) bool {
	begin := []byte("-----BEGIN ")
	for {
		_, rest, found := bytes.Cut(data, begin)
		if !found {
			return false
		}
		data = rest
		label, body, found := bytes.Cut(rest[:min(len(rest), maxArmourBytes)], []byte("-----"))
		if !found || len(label) > 64 || !bytes.Contains(label, []byte("PRIVATE KEY")) {
			continue
		}
		body, end, found := bytes.Cut(body, []byte("-----"))
		if found && bytes.HasPrefix(end, []byte("END ")) && isKeyBody(string(body)) {
			return true
		}
	}
}

func isKeyBody(body string) bool {
	var encoded strings.Builder
	opaque := false
	for line := range strings.Lines(strings.NewReplacer(`\n`, "\n", `\r`, "", `\/`, "/").Replace(body)) {
		switch line = strings.TrimSpace(line); {
		case strings.Contains(line, ": "): // a header
			opaque = opaque || strings.HasPrefix(line, "DEK-Info")
		case len(line) == 5 && line[0] == '=': // OpenPGP's checksum
		default:
			encoded.WriteString(line)
		}
	}
	key, err := base64.StdEncoding.DecodeString(encoded.String())
	if err != nil || len(key) < minKeyBytes {
		return false
	}
	const pgpSecretKey, pgpOldSecretKey = 0xc5, 0x94
	return opaque || key[0] == derSequence || key[0] == pgpSecretKey || key[0]&^3 == pgpOldSecretKey ||
		bytes.HasPrefix(key, []byte("openssh-key-v1")) || bytes.HasPrefix(key, []byte(`{"kdf"`))
}
