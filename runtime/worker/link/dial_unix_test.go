//go:build unix

package link

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/manifest/installed"
)

func TestDialSaysWhatToDoAboutASupervisorOutOfReach(t *testing.T) {
	l := folders.Layout{Home: t.TempDir(), Data: t.TempDir()}
	record := installed.Record{Current: installed.Release{Folder: "1", BuiltIn: true}, Service: installed.ServiceNone}
	if err := errors.Join(os.MkdirAll(l.Run(), 0o700), record.Save(l), os.Symlink(l.ControlSocket(), l.ControlSocket())); err != nil {
		t.Fatal(err)
	}
	_, err := Dial(t.Context(), l, "default", "")
	if fault.CodeOf(err) != fault.Failed || !strings.Contains(fault.From(err).Fix(), "service restart") {
		t.Errorf("got %v", err)
	}
}
