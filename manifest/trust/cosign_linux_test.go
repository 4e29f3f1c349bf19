//go:build cosign

package trust

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/rulith-dev/rulith/internal/fault"
)

// cosign runs the real program, with no network, in a folder of its own.
type cosign struct {
	t             *testing.T
	dir, password string
}

func newCosign(t *testing.T, password string) cosign {
	if _, err := exec.LookPath("cosign"); err != nil {
		t.Fatal("this test needs cosign 3 on the PATH")
	}
	c := cosign{t, t.TempDir(), password}
	c.do("signing-config", "create", "--out", "config.json")
	c.do("trusted-root", "create", "--out", "root.json")
	return c
}

func (c cosign) run(args ...string) ([]byte, error) {
	cmd := exec.Command("unshare", append([]string{"-rn", "cosign"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "HOME="+c.dir, "COSIGN_PASSWORD="+c.password)
	return cmd.CombinedOutput()
}

func (c cosign) do(args ...string) {
	c.t.Helper()
	if out, err := c.run(args...); err != nil {
		c.t.Fatalf("cosign %v: %v\n%s", args, err, out)
	}
}

// bothWays has each program sign with the pair, and the other verify.
func (c cosign) bothWays(name string, verifyFlags ...string) {
	prefix := filepath.Join(c.dir, name)
	file := write(c.t, []byte(artifact))
	c.do("sign-blob", "--yes", "--key", prefix+".key", "--signing-config", "config.json", "--trusted-root", "root.json", "--bundle", prefix+".json", file)
	theirs, pin := must(os.ReadFile(prefix+".json")), must(LoadKey(prefix+".pub"))
	if _, err := (Set{pin}).Verify([]byte(artifact), theirs); err != nil {
		c.t.Errorf("%v\n%s", err, theirs)
	}
	_, other := seal(c.t, artifact)
	_, err := Set{other}.Verify([]byte(artifact), theirs)
	fails(c.t, err, fault.Unverified, "actual   key "+pin.ID())

	ours := write(c.t, must(must(LoadSigner(prefix+".key", []byte(c.password))).Sign([]byte(artifact))))
	verify := []string{"verify-blob", "--key", prefix + ".pub", "--bundle", ours, "--insecure-ignore-tlog", "--trusted-root", "root.json"}
	verify = append(verify, verifyFlags...)
	c.do(append(verify, file)...)
	if _, err := c.run(append(verify, write(c.t, []byte("changed")))...); err == nil {
		c.t.Error("cosign accepted a changed file")
	}
}

func TestCosignWithEitherProgramsKeys(t *testing.T) {
	for _, password := range []string{"", "pass wörd"} {
		c := newCosign(t, password)
		c.do("generate-key-pair")
		c.bothWays("cosign")
		must(WriteKeyPair(filepath.Join(c.dir, "rulith"), []byte(password)))
		c.bothWays("rulith")
	}
}

func TestCosignWithImportedKeys(t *testing.T) {
	// Ed25519 is absent because cosign 3.0 fails to sign a blob with it.
	keys := keysOfEveryKind()
	for name, hash := range map[string]string{"P-256": "sha256", "P-384": "sha384", "P-521": "sha512", "RSA": "sha256"} {
		t.Run(name, func(t *testing.T) {
			c := newCosign(t, "")
			c.do("import-key-pair", "--key", write(t, must(cryptoutils.MarshalPrivateKeyToPEM(keys[name]))), "--output-key-prefix", name)
			c.bothWays(name, "--signature-digest-algorithm", hash)
		})
	}
}
