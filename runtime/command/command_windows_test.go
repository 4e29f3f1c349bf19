//go:build unenforced

package command

import (
	"os"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// This build protects no credential folder, so on any Windows the decoy can be read.
func TestTheSeamLetsNoIsolatedCommandRun(t *testing.T) {
	home := folders.Real(t.TempDir())
	l := folders.Layout{User: home, Home: home + `\.rulith`, Data: home + `\data`}
	a := &Access{Policy: sandbox.PolicyFor(l, folders.DefaultAgent, settings.Isolation{}, os.Getenv), Isolated: true, layout: l}
	request := Request{Args: []string{"cmd", "/c", "exit 7"}, Env: os.Environ()}
	admit := func(proctree.Identity) error { return nil }
	if _, err := a.start(t.Context(), request, admit); fault.CodeOf(err) != fault.Refused {
		t.Fatalf("isolated: %v", err)
	}
	a.Isolated = false
	p, err := a.start(t.Context(), request, admit)
	if err != nil {
		t.Fatal(err)
	}
	if code := p.Wait(); code != 7 {
		t.Errorf("unisolated: exit %d", code)
	}
}
