package main

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rulith-dev/rulith/runtime/agent/modeltest"
)

// TestTask drives the built-in release, under its supervisor, with a scripted model of each API.
func TestTask(t *testing.T) {
	shell := func(line string) modeltest.Turn {
		return modeltest.Turn{Calls: []modeltest.Call{{Name: "run_command", Arguments: `{"command":"` + line + `"}`}}}
	}
	for _, path := range []string{modeltest.Completions, modeltest.Messages} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			model := modeltest.Start(t,
				shell(`pwd; env | grep -c planted-; printf '\\033[2J'`), modeltest.Turn{Text: "all \x1b[31mdone"},
				shell("true"),
				modeltest.Raw(http.StatusUnauthorized, "bad key planted-model-key"),
				shell("flock held sh -c 'touch begun; sleep 600'"),
				modeltest.Turn{Text: "here again"})
			testscript.Run(t, testscript.Params{
				Files:               []string{"testdata/task/task.txtar"},
				RequireExplicitExec: true,
				Setup: func(env *testscript.Env) error {
					home := filepath.Join(env.WorkDir, "home")
					env.Setenv("HOME", home)
					env.Setenv("RULITH_SYSTEM", filepath.Join(env.WorkDir, "system"))
					env.Setenv("MODEL", model.URL+path)
					return os.MkdirAll(home, 0o755)
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await},
			})
		})
	}
}

// await FILE waits until the file exists and nobody holds a lock on it.
func await(ts *testscript.TestScript, _ bool, args []string) {
	lock := flock.New(ts.MkAbs(args[0]), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if free, _ := lock.TryLock(); free {
			return
		}
	}
	ts.Fatalf("gave up waiting for %s", args[0])
}
