package pack

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func verdict(name, content string) string {
	var s sniffer
	for part := range slices.Chunk([]byte(content), bufferBytes) {
		must(s.Write(part))
	}
	return s.verdict(name)
}

func armour(label, start string, headers map[string]string) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Headers: headers, Bytes: []byte(start + strings.Repeat("k", 100))}))
}

func TestSecretsAreFound(t *testing.T) {
	const key = "private key"
	for _, c := range [][3]string{
		{"any.txt", keyPEM(), key},
		{"crlf", "\ufeff" + strings.ReplaceAll(keyPEM(), "\n", "\r\n"), key},
		{"utf16", "\xff\xfe" + strings.Join(strings.Split(keyPEM(), ""), "\x00") + "\x00", key},
		{"account.json", `{"private_key":` + strconv.Quote(keyPEM()) + `}`, key},
		{"chain", armour("CERTIFICATE", "0", nil) + keyPEM(), key},
		{"der", string(must(x509.MarshalPKCS8PrivateKey(testKey()))), key},
		{"cosign", armour("ENCRYPTED SIGSTORE PRIVATE KEY", `{"kdf"`, nil), key},
		{"ssh", armour("OPENSSH PRIVATE KEY", "openssh-key-v1", nil), key},
		{"pgp", armour("PGP PRIVATE KEY BLOCK", "\x95", nil), key},
		{"legacy", armour("RSA PRIVATE KEY", "", map[string]string{"DEK-Info": "AES-128-CBC,00"}), key},
		{"putty", "PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\n", key},
		{"early", keyPEM() + strings.Repeat(" ", 3*headBytes), key},
		{"straddling", strings.Repeat(" ", headBytes+bufferBytes-40) + keyPEM(), key},
		{"a/.ENV", "PORT=1", ".env file"},
		{"node_modules/a/.env", "export API_TOKEN='hunter2'", "sets API_TOKEN"},
		{".env.production", "DB=postgres://u:hunter2@h/d", "sets DB"},
		{".npmrc", "//registry.example/:_authToken=hunter2", "sets _authToken"},
		{"a/Local.json", "\ufeff" + `{"agent":{"env":{"RULITH_MODEL_KEY":"hunter2"}}}`, "sets RULITH_MODEL_KEY"},
		{"local.json", `{"args":["--api-key","hunter2"]}`, "sets --api-key"},
		{"local.json", `{"args":["--token=hunter2"]}`, "sets --token"},
		{"local.json", `{"RULITH_TOKEN":"hunter2",}`, "cannot be checked"},
		{"local.json", strings.Repeat(" ", headBytes+1), "too large"},
	} {
		if got := verdict(c[0], c[1]); !strings.Contains(got, c[2]) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestNoFalseAlarms(t *testing.T) {
	const begin, end = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"
	for _, c := range [][2]string{
		{"parse.js", `if (s.startsWith("` + begin + `")) return "` + end + `"`},
		{"README.md", begin + "\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC...\n" + end},
		{"README.md", begin + "\n" + strings.Repeat("X", 64) + "\n" + end},
		{"ca.pem", armour("CERTIFICATE", "0", nil) + armour("PUBLIC KEY", "0", nil)},
		{"node_modules/a/.env", "REDIS_HOST=127.0.0.1\nTOKEN= # fill in\n"},
		{".env.example", "API_KEY=your-key"},
		{".npmrc", "//registry.example/:_authToken=${NPM_TOKEN}"},
		{"local.json", `{"roles":["agent"],"agent":{"args":["--serve"],"env":{"RULITH_TOKEN":"","RULITH_MODEL":"m"}}}`},
	} {
		if got := verdict(c[0], c[1]); got != "" {
			t.Errorf("%q: %s", c, got)
		}
	}
}

func FuzzKeyIsFoundAfterAnything(f *testing.F) {
	f.Add("-----BEGIN PRIVATE KEY-----\n")
	f.Add("-----BEGIN ")
	f.Fuzz(func(t *testing.T, before string) {
		verdict("local.json", before)
		verdict("a.env", before)
		if verdict("a", before+keyPEM()) == "" {
			t.Error("missed")
		}
	})
}
