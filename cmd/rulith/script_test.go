package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rulith-dev/rulith/internal/folders"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rulith": main})
}

// TestScripts runs each script as a terminal session in a home of its own. Those at the top
// of testdata hold everywhere, those in unix need a shell, and the rest one system.
func TestScripts(t *testing.T) {
	dirs := []string{".", runtime.GOOS}
	if runtime.GOOS != "windows" {
		dirs = append(dirs, "unix")
	}
	var scripts []string
	for _, dir := range dirs {
		found, err := filepath.Glob(filepath.Join("testdata", dir, "*.txtar"))
		if err != nil {
			t.Fatal(err)
		}
		scripts = append(scripts, found...)
	}
	testscript.Run(t, testscript.Params{
		Files:               scripts,
		RequireExplicitExec: true,
		Setup:               newAccount,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "tamper": tamper, "empty": empty},
	})
}

// newAccount gives a script the folder home, and in $DATA this system's data folder there.
func newAccount(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Setenv("HOME", home)
	env.Setenv("USERPROFILE", home)
	env.Setenv("RULITH_SYSTEM", filepath.Join(env.WorkDir, "system"))
	env.Setenv("COSIGN_PASSWORD", "")
	layout, err := folders.Resolve(env.Getenv)
	if err != nil {
		return err
	}
	env.Setenv("DATA", layout.Data)
	return os.MkdirAll(home, 0o755)
}

// tamper PATTERN changes the last byte of the one file that matches, read-only or not.
func tamper(ts *testscript.TestScript, _ bool, args []string) {
	found, err := filepath.Glob(ts.MkAbs(args[0]))
	if ts.Check(err); len(found) != 1 {
		ts.Fatalf("%s matches %q", args[0], found)
	}
	info, err := os.Stat(found[0])
	ts.Check(err)
	content := []byte(ts.ReadFile(found[0]))
	content[len(content)-1] ^= 1
	ts.Check(os.Chmod(found[0], info.Mode()|0o200))
	ts.Check(os.WriteFile(found[0], content, 0))
}

// empty FOLDER requires that nothing is in it.
func empty(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	if ts.Check(err); len(entries) > 0 {
		ts.Fatalf("%s holds %v", args[0], entries)
	}
}

// exits CODE PROGRAM ARGS... is exec for a program that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}
