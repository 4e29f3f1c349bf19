package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestSystemPackages gives the script a PATH of stand-ins, so that nothing is really installed.
func TestSystemPackages(t *testing.T) {
	t.Parallel()
	const (
		root, user = "echo 0", "echo 1000"
		permitted  = `[ "$1" != -n ] || shift; echo sudo; exec "$@"`
		password   = `[ "$1" = -n ] || echo asked; exit 1`
		install    = "install --yes --no-install-recommends absent\n"
		advice     = "apt-get update && apt-get install absent\n"
	)
	for name, c := range map[string]struct {
		id, sudo, want, never string
	}{
		"root":                       {root, permitted, install, "sudo"},
		"an account with sudo":       {user, permitted, "sudo\napt-get -qq -o DPkg::Lock::Timeout=300 " + install, advice},
		"a password and no terminal": {user, password, advice, "asked"},
		"no sudo":                    {user, "", advice, install},
	} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			for program, body := range map[string]string{"id": c.id, "sudo": c.sudo, "apt-get": `echo apt-get "$@"`} {
				if body == "" {
					continue
				}
				// A child writes it: a file that this process has open for writing cannot be run while another test forks.
				if out, err := exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, filepath.Join(bin, program), body).CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
			}
			for _, program := range []string{"sh", "env", "true"} {
				path, err := exec.LookPath(program)
				if err == nil {
					err = os.Symlink(path, filepath.Join(bin, program))
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			cmd := exec.Command("sh", "../.ci/packages", "present:true", "absent:false")
			cmd.Env = []string{"PATH=" + bin}
			out, err := cmd.CombinedOutput()
			if said := string(out); !strings.Contains(said, c.want) || strings.Contains(said, c.never) || (err != nil) != (c.want == advice) {
				t.Errorf("%v\n%s", err, said)
			}
		})
	}
}
