package installer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/pathentry"
)

func TestAnotherHomeLeavesTheAccountsPathAlone(t *testing.T) {
	o := newHome(t)
	// The usual test home has a name that no PATH can list.
	o.Layout.Data = t.TempDir()
	warnings := mustInstall(t, o).Warnings
	if pathentry.StoredFor(false).Has(filepath.Dir(o.Layout.Binary())) || len(warnings) != 1 || !strings.Contains(warnings[0].Detail, "logs on") {
		t.Errorf("warned %v", warnings)
	}
	mustUninstall(t, o, true)
}

func TestUninstallNamesALockedFileAndFinishesLater(t *testing.T) {
	o := newHome(t)
	before := snapshot(t, o)
	mustInstall(t, o)
	held, err := os.Create(filepath.Join(o.Layout.Work("default"), "held"))
	must(t, err)
	defer held.Close()
	_, err = Uninstall(t.Context(), UninstallOptions{Layout: o.Layout, Purge: true, Getenv: o.Getenv, Terminal: o.Terminal})
	if err == nil {
		t.Fatal("the uninstall claims to be complete")
	}
	if details := strings.Join(fault.From(err).Details, "\n"); !strings.Contains(details, held.Name()) || !strings.Contains(details, "close the program") {
		t.Fatalf("got %v", details)
	}
	must(t, held.Close())
	mustUninstall(t, o, true)
	wantHome(t, o, before)
}
