//go:build unix

package node

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

func script(t *testing.T, path, body string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFind(t *testing.T) {
	actual, err := exec.LookPath("node")
	if err != nil {
		t.Fatal("this test needs node")
	}
	home := folders.Real(t.TempDir())
	l := folders.Layout{User: home, Data: filepath.Join(home, "data")}
	old := script(t, home+"/bin/node", "echo v16.1.0")
	script(t, home+"/.nvm/versions/node/v9.0.0/bin/node", "echo v9.0.0")
	nvm := script(t, home+"/.nvm/versions/node/v22.1.0/bin/node", "echo v22.1.0")
	shim := script(t, home+"/shim/node", `exec '`+actual+`' "$@"`)
	planted := script(t, l.Work("default")+"/node", "touch ran; echo v22.0.0")
	stranger := script(t, home+"/python", "echo Python 3")
	getenv := func(name string) string {
		return map[string]string{"PATH": filepath.Dir(planted) + ":" + filepath.Dir(old)}[name]
	}
	for _, c := range []struct {
		search         Search
		path, complain string
	}{
		{Search{}, old, ""},
		{Search{Recorded: nvm}, nvm, ""},
		{Search{Recorded: old, Requires: ">=20"}, nvm, ""},
		{Search{Named: shim}, folders.Real(actual), ""},
		{Search{Requires: ">=99"}, "", "is Node 22.1.0, and the release needs >=99"},
		{Search{Named: old, Requires: ">=20"}, "", "is Node 16.1.0"},
		{Search{Named: planted}, "", "tool folder"},
		{Search{Named: stranger}, "", "is not Node"},
		{Search{Named: home + "/none"}, "", "is not a program"},
	} {
		path, err := Find(t.Context(), l, c.search, getenv)
		if c.path != "" && (err != nil || path != c.path) || c.path == "" && (err == nil || !strings.Contains(fault.From(err).Cause(), c.complain)) {
			t.Errorf("%+v: got %q, %v", c.search, path, err)
		}
	}
	if _, err := os.Stat(home + "/ran"); err == nil {
		t.Error("the Node in the tool folder was run")
	}
}
