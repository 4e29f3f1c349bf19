package control

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
)

func TestAskGivesUpOnASupervisorThatNeverAccepts(t *testing.T) {
	t.Parallel()
	l := folders.Layout{Home: t.TempDir()}
	made := os.MkdirAll(l.Run(), 0o700)
	listener, err := localsock.Listen(l.ControlSocket())
	if err := errors.Join(made, err); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if _, err := Ask(t.Context(), l); fault.CodeOf(err) != fault.Failed || !strings.Contains(fault.From(err).Fix(), "service restart") {
		t.Errorf("got %v", err)
	}
}
