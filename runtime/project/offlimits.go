package project

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/pathentry"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/hidden"
	"github.com/rulith-dev/rulith/runtime/sandbox"
)

// place is something that no project may be or hold.
type place struct {
	what, path string
	whole      bool                   // nor may a project lie in it
	counts     func(path string) bool // asked only if it would matter; nil is always
}

// offLimits is the places through which a command could reach a credential, the plainest first.
func offLimits(l folders.Layout, r *installed.Record, getenv func(string) string) []place {
	places := []place{
		{what: "Rulith's credential folder", path: l.Home, whole: true},
		{what: "Rulith's credential folder", path: l.DefaultHome(), whole: true},
		{what: "Rulith's data folder", path: l.Data, whole: true},
		{what: "Rulith's system folder", path: l.System, whole: true},
		{what: "your home folder", path: l.User},
	}
	// Each of these may be a link to somewhere else.
	for _, root := range l.CredentialRoots() {
		for _, name := range []string{"app", "manager"} {
			places = append(places, place{what: "the npm package's folder", path: filepath.Join(root, name), whole: true})
		}
	}
	for _, dir := range []string{filepath.Dir(l.Binary()), l.Releases(), filepath.Dir(l.Work(folders.DefaultAgent)), filepath.Dir(l.Adapters(folders.DefaultAgent))} {
		places = append(places, place{what: "Rulith's folder", path: dir, whole: true})
	}
	if unit := (osservice.Spec{System: l.IsSystem, UserHome: l.User}).Path(); filepath.IsAbs(unit) {
		places = append(places,
			place{what: "the folder of the service's unit file", path: filepath.Dir(unit), whole: true},
			place{what: "the service's unit file", path: unit})
	}
	places = append(places,
		place{what: "the Node that runs the Agents", path: r.Node},
		place{what: "the bwrap that isolates commands", path: r.Bwrap},
		place{what: "the PATH link", path: pathentry.Link(l)})
	for _, profile := range pathentry.Profiles(l, getenv) {
		places = append(places, place{what: "the profile that puts rulith on the PATH", path: profile, counts: pathentry.HasBlock})
	}
	return append(places, macFolders(runtime.GOOS, l.User)...)
}

// removableDrives is where udisks mounts them on Fedora, Arch and others.
const removableDrives = "/run/media"

// systemFolders are the system's own, as they bear on root. Linux's sandbox replaces them.
func systemFolders(l folders.Layout, root string) (places []place) {
	if runtime.GOOS == "windows" {
		return windowsFolders(l.User, root, os.Getenv)
	}
	for _, dir := range []string{"/proc", "/sys", "/dev"} {
		places = append(places, place{what: "the system's folder", path: dir, whole: true})
	}
	return append(places,
		place{what: "the system's folder", path: "/run", whole: !folders.Within(root, removableDrives)},
		place{what: "the folder of removable drives", path: removableDrives},
		place{what: "the shared temporary folder", path: "/tmp"})
}

// windowsFolders hold programs and settings that Windows runs outside the
// sandbox, such as Startup. Only a folder within Temp is an exception.
func windowsFolders(home, root string, getenv func(string) string) (places []place) {
	add := func(what, path string, whole bool) {
		if filepath.IsAbs(path) {
			places = append(places, place{what: what, path: path, whole: whole})
		}
	}
	for _, local := range []string{getenv("LOCALAPPDATA"), filepath.Join(home, "AppData", "Local")} {
		temp := filepath.Join(local, "Temp")
		add("%LOCALAPPDATA%", local, !folders.Within(root, folders.Real(temp)))
		add("the temporary folder", temp, false)
	}
	add("%APPDATA%", getenv("APPDATA"), true)
	add("%APPDATA%", filepath.Join(home, "AppData", "Roaming"), true)
	add("the Windows folder", getenv("SystemRoot"), true)
	for _, name := range []string{"ProgramFiles", "ProgramFiles(x86)", "ProgramW6432"} {
		add("the folder of installed programs", getenv(name), true)
	}
	add("the folder of Windows' shared settings", filepath.Join(getenv("ProgramData"), "Microsoft"), true)
	return places
}

// secrets is what the sandbox hides from an Agent. A project may lie in a
// folder that the user chose to hide: that is how one hides its neighbours.
func secrets(l folders.Layout, isolation settings.Isolation, getenv func(string) string) (places []place) {
	usual := hidden.Paths(l.User, settings.Isolation{AllowRead: isolation.AllowRead}, getenv)
	for _, path := range hidden.Paths(l.User, isolation, getenv) {
		places = append(places, place{what: "the hidden secret", path: path, whole: slices.Contains(usual, path), counts: ondisk.Exists})
	}
	return places
}

// objectionToOpening also minds secrets, and what root is a bind mount of or has mounted in it.
func objectionToOpening(l folders.Layout, r *installed.Record, isolation settings.Isolation, root string) (string, error) {
	places := append(offLimits(l, r, os.Getenv), secrets(l, isolation, os.Getenv)...)
	if why := objection(root, slices.Concat(places, systemFolders(l, root))); why != "" {
		return why, nil
	}
	names, err := sandbox.EveryName(root)
	for _, name := range names[min(1, len(names)):] {
		if why := objection(name, places); why != "" {
			return "shares a mount with " + name + ", which " + why, nil
		}
	}
	return "", err
}

// objection completes "it …" with why root, a real path, may not be a project, or is "".
func objection(root string, places []place) string {
	if filepath.Dir(root) == root {
		return "is the top of the file system"
	}
	if strings.HasPrefix(root, `\\`) {
		return "is on a network share, where labels keep no command out"
	}
	var disk grant.Disk
	for _, p := range places {
		if p.path == "" {
			continue
		}
		if relation := p.relation(&disk, root); relation != "" && (p.counts == nil || p.counts(p.path)) {
			return relation + " " + p.what + ", " + p.path
		}
	}
	return ""
}

func (p place) relation(disk *grant.Disk, root string) string {
	end, _ := disk.Follow(p.path)
	switch {
	case disk.Same(root, end):
		return "is"
	case disk.Within(end, root):
		return "holds"
	case p.whole && disk.Within(root, end):
		return "lies in"
	case disk.Controls(root, p.path):
		return "holds a link on the way to"
	}
	return ""
}
