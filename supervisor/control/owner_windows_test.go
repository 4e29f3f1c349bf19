package control

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyTheAccountsOwnProfileCountsAsIts(t *testing.T) {
	profile := os.Getenv("USERPROFILE")
	for path, want := range map[string]bool{profile: true, filepath.Dir(profile): false, filepath.Join(profile, "missing"): false} {
		if isMyProfile(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
