package installer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/trust"
)

func TestAPublishedProgramTakesOverOnlyItsOwnRelease(t *testing.T) {
	publisher := trust.Set{{Kind: trust.Keyless, Identity: "a", Issuer: "b"}}
	in := &install{Options: Options{Layout: folders.Layout{Data: t.TempDir()}, Publisher: publisher}, upgrading: true}
	if err := in.choosePublished(t.Context(), false); fault.CodeOf(err) != fault.Unverified {
		t.Errorf("away from its release, it must not seal itself: %v", err)
	}

	in.old = &installed.Record{Trust: publisher, Current: installed.Release{Folder: "r"}}
	if in.followsProgram() {
		t.Error("a release without the program")
	}
	if err := os.MkdirAll(filepath.Join(in.old.Dir(in.Layout), filepath.FromSlash(carriedName())), 0o700); err != nil {
		t.Fatal(err)
	}
	if !in.followsProgram() {
		t.Error("its own earlier release")
	}
	if in.old.Current.Source = "https://releases.test/latest.tar.gz"; in.followsProgram() {
		t.Error("an upgrade must ask the recorded address")
	}
}
