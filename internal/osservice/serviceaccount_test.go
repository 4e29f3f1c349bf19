package osservice

import (
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
)

func TestAServiceRunsOnlyAsAPerson(t *testing.T) {
	for _, name := range []string{"", `PC\`, "LocalSystem", `.\LocalSystem`, `NT AUTHORITY\SYSTEM`, `NT AUTHORITY\Local Service`, `nt authority\networkservice`, `CORP\PC$`} {
		if err := checkServiceAccount(name); fault.CodeOf(err) != fault.Usage {
			t.Errorf("%q: %v; want a refusal", name, err)
		}
	}
	for _, name := range []string{"user", `PC\user`, `SYSTEM\user`, `PC\system two`, "user@example.com"} {
		if err := checkServiceAccount(name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
}
