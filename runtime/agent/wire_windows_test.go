package agent

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
)

func TestSubmitGivesUpOnAnAgentThatNeverAccepts(t *testing.T) {
	t.Parallel()
	l := folders.Layout{Home: t.TempDir()}
	made := os.MkdirAll(l.Run(), 0o700)
	listener, err := localsock.Listen(l.AgentSocket("default"))
	if err := errors.Join(made, err); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	err = Submit(t.Context(), l, "default", Task{}, nil)
	if fault.CodeOf(err) != fault.Absent || !strings.Contains(fault.From(err).Fix(), "service restart") {
		t.Errorf("got %v", err)
	}
}
