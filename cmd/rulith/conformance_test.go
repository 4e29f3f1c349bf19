//go:build shared

package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The signer of Sigstore's conformance cases.
const (
	beaconIdentity = "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon/.github/workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main"
	beaconIssuer   = "https://token.actions.githubusercontent.com"
)

func TestSigstoreConformance(t *testing.T) {
	top := filepath.Join(os.Getenv("RULITH_SHARED"), "sigstore")
	bundles, _ := filepath.Glob(filepath.Join(top, "bundle-verify", "*", "bundle.sigstore.json"))
	if len(bundles) == 0 {
		t.Fatal("RULITH_SHARED must name the folder that holds sigstore/bundle-verify")
	}
	for _, bundle := range bundles {
		dir := filepath.Dir(bundle)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			file := func(name, fallback string) string {
				if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
					return filepath.Join(dir, name)
				}
				return fallback
			}
			text := func(name, fallback string) string {
				if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
					return strings.TrimSpace(string(data))
				}
				return fallback
			}
			check := func(valid bool, identity, issuer, subject string) {
				t.Helper()
				signer := []string{"--certificate-identity", identity, "--certificate-oidc-issuer", issuer}
				if key := file("key.pub", ""); key != "" {
					signer = []string{"--key", key}
				}
				cmd := exec.Command("rulith", append([]string{"release", "verify-bundle", "--bundle", bundle,
					"--trusted-root", file("trusted_root.json", filepath.Join(top, "trusted_root.json")), subject}, signer...)...)
				out, err := cmd.CombinedOutput()
				// Exit 4, or 2 for a key or trusted root that is itself at fault. A panic would be 2 as well.
				refused := cmd.ProcessState.ExitCode() == 4 || strings.Contains(string(out), "is not a Sigstore trusted root") ||
					strings.Contains(string(out), "key.pub is damaged")
				if valid && err != nil || !valid && !refused {
					t.Errorf("%s, %s, %s: %v\n%s", identity, issuer, subject, err, out)
				}
			}
			identity, issuer := text("identity", beaconIdentity), text("issuer", beaconIssuer)
			artifact := file("artifact", filepath.Join(dir, "..", "a.txt"))
			data, err := os.ReadFile(artifact)
			if err != nil {
				t.Fatal(err)
			}
			valid := !strings.HasSuffix(dir, "_fail")
			check(valid, identity, issuer, artifact)
			check(valid, identity, issuer, fmt.Sprintf("sha256:%x", sha256.Sum256(data)))
			if valid && file("key.pub", "") == "" {
				check(false, identity[:len(identity)-1], issuer, artifact)
				check(false, ".*", issuer, artifact)
				check(false, identity, issuer+"/other", artifact)
			}
		})
	}
}
