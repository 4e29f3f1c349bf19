package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/pathentry"
	"github.com/rulith-dev/rulith/manifest/installed"
)

type account struct {
	t      *testing.T
	top    string
	layout folders.Layout
	record *installed.Record
}

func accountIn(t *testing.T, top string) account {
	return account{t, top,
		folders.Layout{User: top + "/home", Home: top + "/home/.rulith", Data: top + "/var/data", System: top + "/opt/rulith"},
		&installed.Record{Node: top + "/nvm/bin/node", Bwrap: top + "/wrap/bwrap"}}
}

// newAccount runs script in a new folder that holds an account's own.
func newAccount(t *testing.T, script string) account {
	a := accountIn(t, folders.Real(t.TempDir()))
	a.sh("mkdir -p home/.rulith/logs var/data/work/default opt/rulith nvm/bin wrap code/shop/src; " + script)
	return a
}

func (a account) sh(script string) {
	a.t.Helper()
	cmd := exec.CommandContext(a.t.Context(), "sh", "-ec", script)
	cmd.Dir = a.top
	if out, err := cmd.CombinedOutput(); err != nil {
		a.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// open expects a refusal that says want, or success if that is "".
func (a account) open(dir, want string) {
	a.t.Helper()
	if !filepath.IsAbs(dir) {
		dir = a.top + "/" + dir
	}
	_, _, err := Open(a.t.Context(), a.layout, a.record, "default", dir)
	if want == "" && err != nil || want != "" && (fault.CodeOf(err) != fault.Unprotected || !strings.Contains(err.Error(), want)) {
		a.t.Errorf("open %s: got %v, want %q", dir, err, want)
	}
	if granted := Granted(a.layout, "default", folders.Real(dir)) == nil; granted != (want == "") {
		a.t.Errorf("open %s: granted is %v", dir, granted)
	}
}

func TestWhatMayBeAProject(t *testing.T) {
	a := newAccount(t, `
		mkdir -p home/.config/systemd/user/rulith.service.d home/.ssh/keys home/.cargo home/.m2 home/.kube dot/profile dot/other dot/bin dot/aws dot/hop dot/unit home/.local vault/one plans/x
		touch home/.cargo/credentials.toml dot/other/zprofile dot/profile/profile plans/x/secret
		ln -s ../dot/profile/profile home/.profile; ln -s ../dot/other/zprofile home/.zprofile
		ln -s ../../dot/hop/bin home/.local/bin; ln -s ../bin dot/hop/bin; ln -s ../dot/aws home/.aws
		ln -s "$PWD/dot/unit/rulith.service" home/.config/systemd/user/rulith.service
		ln -s home/.rulith innocent; ln -s ../../home/.rulith code/shop/peek
		echo "{\"isolation\": {\"hide\": [\"$PWD/vault\", \"$PWD/plans/x/secret\"], \"allowRead\": [\"~/.kube\"]}}" > home/.rulith/local.json`)
	if err := pathentry.AddBlock(a.top+"/home/.profile", a.top+"/home/.local/bin"); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{
		"/":                     "top of the file system",
		"/proc/sys":             "lies in the system's folder, /proc",
		"/dev":                  "is the system's folder",
		"home":                  "holds Rulith's credential folder",
		"home/.rulith/logs":     "lies in Rulith's credential folder",
		"innocent":              "is Rulith's credential folder",
		"code/shop/peek/..":     "holds Rulith's credential folder",
		"var":                   "holds Rulith's data folder",
		"var/data/work/default": "lies in Rulith's data folder",
		"opt":                   "holds Rulith's system folder",
		"nvm":                   "holds the Node",
		"wrap":                  "holds the bwrap",
		"home/.config":          "holds the folder of the service's unit file",
		"home/.config/systemd/user/rulith.service.d": "lies in the folder of the service's unit file",
		"dot/unit":       "holds the service's unit file",
		"dot/bin":        "holds the PATH link",
		"dot/hop":        "holds a link on the way to the PATH link",
		"dot/profile":    "holds the profile",
		"dot/aws":        "is the hidden secret",
		"home/.ssh/keys": "lies in the hidden secret",
		"home/.cargo":    "holds the hidden secret",
		"plans":          "holds the hidden secret",

		"code/shop":  "", // a link that leads out of a project gives nothing
		"dot/other":  "", // a profile without Rulith's block
		"home/.m2":   "", // no secret lies there
		"home/.kube": "", // allowed
		"vault/one":  "",
	} {
		a.open(dir, want)
	}
	for root, want := range map[string]string{
		"/tmp":                    "is the shared temporary folder, /tmp",
		"/tmp/shop":               "",
		"/run":                    "is the system's folder, /run",
		"/run/mediator":           "lies in the system's folder, /run",
		"/run/media":              "is the folder of removable drives, /run/media",
		"/run/media/me/disk/shop": "",
	} {
		if why := objection(root, systemFolders(folders.Layout{}, root)); why != want {
			t.Errorf("%s: got %q, want %q", root, why, want)
		}
	}
}

func TestBindMountsDisguiseNothing(t *testing.T) {
	const topVar = "PROJECT_TEST_TOP"
	if top := os.Getenv(topVar); top != "" {
		a := accountIn(t, top)
		a.open("whole", "holds Rulith's credential folder")
		a.open("part", "lies in Rulith's credential folder")
		a.open("outer", "is Rulith's data folder")
		a.open("harmless", "")
		return
	}
	a := newAccount(t, "mkdir -p whole part outer/inner harmless")
	args := []string{"--dev-bind", "/", "/", "--setenv", topVar, a.top}
	for from, to := range map[string]string{"home": "whole", "home/.rulith/logs": "part", "var/data": "outer/inner", "code/shop": "harmless"} {
		args = append(args, "--bind", a.top+"/"+from, a.top+"/"+to)
	}
	out, err := exec.CommandContext(t.Context(), "bwrap", append(args, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")...).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("under bwrap: %v\n%s", err, out)
	}
}

func TestChoose(t *testing.T) {
	a := newAccount(t, "mkdir -p code/shop/lib/x code/shop/gone code/shopping; ln -s code/shop link")
	for _, dir := range []string{"code/shop", "code/shop/lib", "code/shop/gone"} {
		a.open(dir, "")
	}
	a.sh("mv code/shop/gone code/went; mkdir code/shop/gone")
	for _, c := range []struct{ named, cwd, root, dir string }{
		{"", "link/src", "code/shop", "code/shop/src"},
		{"", "code/shop/lib/x", "code/shop/lib", "code/shop/lib/x"},
		{"", "code/shop/gone", "code/shop", "code/shop/gone"},
		{"../link/src", "home", "code/shop", "code/shop/src"},
		{a.top + "/link", "code/shop/lib/x", "code/shop", "code/shop/lib/x"},
		{"", "code/shopping", "", ""},
		{"absent", "code/shop", "", ""},
	} {
		root, dir, err := Choose(a.layout, "default", c.named, a.top+"/"+c.cwd)
		if c.root == "" && fault.CodeOf(err) != fault.Refused || c.root != "" && (root != a.top+"/"+c.root || dir != a.top+"/"+c.dir) {
			t.Errorf("%+v: got %s, %s, %v", c, root, dir, err)
		}
	}
}

func TestCheckNoticesWhatChangedSinceOpening(t *testing.T) {
	for script, c := range map[string]struct {
		says   string
		status check.Status
	}{
		"touch code/shop/new":                       {"1 open", check.OK},
		"mv code/shop code/x":                       {"moved or deleted", check.Warn},
		"mv code/shop code/x; mkdir code/shop":      {"no longer the folder", check.Warn},
		"mv code moved; ln -s moved code":           {"no longer the folder", check.Warn},
		"mv nvm code/shop; ln -s code/shop/nvm nvm": {"holds the Node", check.Fail},
	} {
		a := newAccount(t, "")
		a.open("code/shop", "")
		a.sh(script)
		root := a.top + "/code/shop"
		if got := Diagnose(a.layout, a.record); got.Status != c.status || !strings.Contains(got.Detail, c.says) {
			t.Errorf("after %s: %+v", script, got)
		}
		if got := grant.CommandsCanWrite(a.layout, a.record.Node); got != (c.status == check.Fail) {
			t.Errorf("after %s: commands can write Node: %v", script, got)
		}
		if _, err := Revoke(t.Context(), a.layout, "default", root); err != nil || Granted(a.layout, "default", root) == nil {
			t.Errorf("after %s it cannot be revoked: %v", script, err)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	top := folders.Real(b.TempDir())
	a := accountIn(nil, top)
	for _, dir := range []string{a.layout.Home, top + "/shop"} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			b.Fatal(err)
		}
	}
	if _, _, err := Open(b.Context(), a.layout, a.record, "default", top+"/shop"); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if err := Check(a.layout, a.record, "default", top+"/shop"); err != nil {
			b.Fatal(err)
		}
	}
}
