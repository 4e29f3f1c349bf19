package installed

import (
	"os"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

func TestLocate(t *testing.T) {
	own := folders.Layout{User: t.TempDir(), Home: t.TempDir(), Data: t.TempDir(), System: t.TempDir()}
	system := own
	system.IsSystem = true
	account := &Account{UID: 1000, User: t.TempDir(), Home: t.TempDir(), Data: t.TempDir()}
	expect := func(when string, uid int, want folders.Layout) {
		t.Helper()
		if got, err := locate(own, Account{UID: uid}, uid == 0, func(string) bool { return true }); got != want || err != nil {
			t.Errorf("%s: %+v, %v; want %+v", when, got, err, want)
		}
	}
	expect("no system install", 1000, own)

	r := &Record{Current: Release{Folder: "a"}, Service: ServiceSystem, Account: account}
	if err := r.Save(system); err != nil {
		t.Fatal(err)
	}
	expect("its account", 1000, system)
	expect("another account", 1001, own)
	if got, err := locate(own, Account{UID: 1000, SID: "S-1-5-21-1-2-3-1002"}, false, func(string) bool { return true }); got != own || err != nil {
		t.Errorf("another SID: %+v, %v", got, err)
	}
	expect("root", 0, folders.Layout{User: account.User, Home: account.Home, Data: account.Data, System: own.System, IsSystem: true})
	for _, loose := range []string{system.System, system.Record()} {
		if _, err := locate(own, Account{}, true, func(path string) bool { return path != loose }); fault.CodeOf(err) != fault.Unprotected {
			t.Errorf("others can write %s: %v", loose, err)
		}
	}

	if err := os.WriteFile(system.Record(), []byte("{"), 0o644); err != nil {
		t.Fatal(err)
	}
	expect("damaged", 0, system)
	if err := r.Save(own); err != nil {
		t.Fatal(err)
	}
	expect("damaged, beside an install of one's own", 1001, own)
}
