package trust

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

// By default cosign also logs a signature in Rekor, and puts the entry in the bundle.
func TestLogEntryIsNeitherNeededNorBelieved(t *testing.T) {
	bundle, pin := seal(t, artifact)
	b64 := base64.StdEncoding.EncodeToString
	digest := sha256.Sum256([]byte(artifact))
	body := fmt.Sprintf(`{"apiVersion":"0.0.1","kind":"hashedrekord","spec":{"data":{"hash":{"algorithm":"sha256","value":"%x"}},`+
		`"signature":{"content":%q,"publicKey":{"content":%q}}}}`,
		digest, b64(must(parseBundle(bundle)).GetMessageSignature().GetSignature()), b64([]byte(pin.PublicKey)))
	entry := fmt.Sprintf(`{"logIndex":"1","logId":{"keyId":%[1]q},"kindVersion":{"kind":"hashedrekord","version":"0.0.1"},`+
		`"integratedTime":"1700000000","inclusionPromise":{"signedEntryTimestamp":%[1]q},"canonicalizedBody":%[2]q,`+
		`"inclusionProof":{"logIndex":"1","rootHash":%[1]q,"treeSize":"2","hashes":[%[1]q],"checkpoint":{"envelope":"log\n2\n"}}}`,
		b64(digest[:]), b64([]byte(body)))
	logged := []byte(strings.Replace(string(bundle), `"publicKey":`, `"tlogEntries":[`+entry+`],"publicKey":`, 1))
	if entries := must(must(parseBundle(logged)).TlogEntries()); len(entries) != 1 {
		t.Fatalf("%d entries", len(entries))
	}

	must(Set{pin}.Verify([]byte(artifact), logged))
	_, other := seal(t, artifact)
	_, err := Set{other}.Verify([]byte(artifact), logged)
	fails(t, err, fault.Unverified, "not made by a trusted key")
}
