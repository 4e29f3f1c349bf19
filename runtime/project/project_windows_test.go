package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/winsec"
	"github.com/rulith-dev/rulith/manifest/installed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome is a home folder that holds the folders named.
func newHome(t *testing.T, dirs ...string) folders.Layout {
	home := filepath.Join(folders.Real(t.TempDir()), "home")
	for _, dir := range append(dirs, ".rulith") {
		must(t, os.MkdirAll(filepath.Join(home, dir), 0o700))
	}
	return folders.Layout{User: home, Home: home + `\.rulith`, Data: home + `\data`, System: home + `\system`}
}

func shortName(t *testing.T, path string) string {
	short := make([]uint16, 1024)
	_, err := windows.GetShortPathName(windows.StringToUTF16Ptr(path), &short[0], uint32(len(short)))
	must(t, err)
	return windows.UTF16ToString(short)
}

func TestWindowsFoldersAreRefusedByEveryName(t *testing.T) {
	const startup = `AppData\Roaming\Microsoft\Windows\Start Menu\Programs\Startup`
	l := newHome(t, startup, `Local settings of mine\Programs`, `Local settings of mine\Temp\work`, `AppData\Local`)
	local, system := l.User+`\Local settings of mine`, os.Getenv("SystemRoot")
	t.Setenv("LOCALAPPDATA", local)
	refused := map[string]string{
		local: "is %LOCALAPPDATA%", strings.ToUpper(local): "is %LOCALAPPDATA%", shortName(t, local): "is %LOCALAPPDATA%",
		`\\?\` + local: "is %LOCALAPPDATA%", local + `\Programs`: "lies in %LOCALAPPDATA%", local + `\Temp`: "is the temporary folder",
		l.User + `\AppData`: "holds", filepath.Join(l.User, startup): "lies in %APPDATA%",
		system + `\System32`: "lies in the Windows folder", os.Getenv("ProgramFiles"): "installed programs",
		filepath.VolumeName(system) + `\`: "is the top of the file system",
	}
	// Wine makes no junctions.
	if junction := l.User + `\junction`; !winsec.IsWine() {
		must(t, exec.CommandContext(t.Context(), "cmd", "/c", "mklink", "/J", junction, local).Run())
		refused[junction], refused[junction+`\Programs`] = "is %LOCALAPPDATA%", "lies in %LOCALAPPDATA%"
	}
	// mayOpen changes nothing, so a guard that has broken labels no folder of this machine.
	judge := func(named string) error {
		root, err := realFolder(named)
		must(t, err)
		return mayOpen(l, &installed.Record{}, folders.DefaultAgent, root)
	}
	for named, want := range refused {
		if err := judge(named); fault.CodeOf(err) != fault.Unprotected || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", named, err, want)
		}
	}
	t.Chdir(local + `\Temp`)
	must(t, judge("work"))
	for _, name := range []string{strings.ToUpper(local), shortName(t, local)} {
		if got := folders.Real(name + `\absent`); got != local+`\absent` {
			t.Errorf("Real(%s) is %s", name, got)
		}
	}
}

func TestOpenLabelsAndRevokeRestoresAMovedFolder(t *testing.T) {
	l := newHome(t, `shop\src`, `shop\.git\hooks`, `shop\.git\objects`, `shop\.git\refs`)
	shop, moved := l.User+`\shop`, l.User+`\moved`
	must(t, os.WriteFile(shop+`\.git\HEAD`, []byte("ref: refs/heads/main\n"), 0o600))
	must(t, os.WriteFile(shop+`\.git\config`, nil, 0o600))
	read := func(top string) (all []winsec.Descriptor) {
		for _, name := range []string{"", `\src`, `\.git\hooks`, `\.git\config`} {
			d, err := winsec.Read(top + name)
			must(t, err)
			all = append(all, winsec.Descriptor{Entries: d.Entries, Protected: d.Protected, Label: d.Label})
		}
		return all
	}
	before := read(shop)
	_, _, err := Open(t.Context(), l, &installed.Record{}, folders.DefaultAgent, strings.ToUpper(shop))
	if winsec.IsWine() && winsec.Enforced {
		if grants, _ := grant.List(l); fault.CodeOf(err) != fault.Unprotected || !strings.Contains(err.Error(), "does not keep integrity labels") || len(grants) > 0 {
			t.Fatalf("a label that does not hold gave %v, and left %v", err, grants)
		}
		return
	}
	must(t, err)
	must(t, Check(l, &installed.Record{}, folders.DefaultAgent, shop))
	if now := read(shop); !winsec.IsWine() && (!now[0].IsWritable() || !now[1].IsWritable() || !now[2].IsGuarded(true) || !now[3].IsGuarded(false)) {
		t.Errorf("the open project has %v", now)
	}
	must(t, os.Rename(shop, moved))
	p, err := Revoke(t.Context(), l, folders.DefaultAgent, strings.ToUpper(shop))
	must(t, err)
	if after := read(moved); !reflect.DeepEqual(after, before) || len(p.Left) > 0 {
		t.Errorf("got %v with %v left, want %v", after, p.Left, before)
	}
}
