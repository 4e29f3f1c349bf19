package diagnosis

import (
	"strings"
	"testing"
)

func TestAnotherAccountGetsAdviceThatItsSystemCanFollow(t *testing.T) {
	for goos, want := range map[string]string{"linux": "sudo -u svc ", "darwin": "sudo -u svc ", "windows": "sign in as svc,"} {
		if fix := notTheAccount(goos, "svc").Fix(); !strings.Contains(fix, want) {
			t.Errorf("%s: %s", goos, fix)
		}
	}
}
