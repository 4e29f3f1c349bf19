package osservice

import "testing"

func TestTheSystemIsKnownInAnyLanguage(t *testing.T) {
	const name = `AUTORITE NT\Système`
	if CheckAccount(name, "S-1-5-18") == nil {
		t.Error("the system's SID was accepted")
	}
	if err := CheckAccount(name, "S-1-5-21-1-2-3-1001"); err != nil {
		t.Errorf("a person's SID: %v", err)
	}
}
