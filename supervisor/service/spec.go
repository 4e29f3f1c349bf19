package service

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/osservice"
	"github.com/rulith-dev/rulith/internal/printable"
	"github.com/rulith-dev/rulith/internal/privilege"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// Spec is the service of an install. Nothing in its definition comes from the
// caller's shell, so installing again from another one changes nothing.
func Spec(l folders.Layout, r *installed.Record) osservice.Spec {
	spec := osservice.Spec{
		System:   l.IsSystem,
		Program:  l.Binary(),
		Env:      append(l.Env(), "HOME="+l.User, "PATH="+searchPath(r, usualFolders(l))),
		UserHome: l.User,
	}
	if runtime.GOOS == "windows" {
		// Windows gives a service the PATH that the account or the machine has stored.
		spec.Env = append(l.Env(), "USERPROFILE="+l.User)
	}
	if r.Account != nil {
		spec.User = r.Account.Name
	} else {
		spec.User = ownName()
	}
	return spec
}

// ownName does not use user.Current, which believes $USER for an account that it cannot find.
func ownName() string {
	id := strconv.Itoa(os.Geteuid())
	if account, err := user.LookupId(id); err == nil && account.Uid == id {
		return account.Username
	}
	return id
}

// usualFolders is where the tools that a model's commands need tend to lie. The
// account's own come last, so that they cannot stand in for the system's.
func usualFolders(l folders.Layout) []string {
	var homebrew []string
	if runtime.GOOS == "darwin" {
		homebrew = []string{"/opt/homebrew/bin", "/opt/homebrew/sbin"}
	}
	return append(homebrew,
		"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/usr/local/go/bin", "/snap/bin",
		filepath.Join(l.User, ".local", "bin"), filepath.Join(l.User, ".cargo", "bin"), filepath.Join(l.User, "go", "bin"),
	)
}

// searchPath is base, led by the folders of the recorded Node and bwrap where it lacks them.
func searchPath(r *installed.Record, base []string) string {
	var dirs []string
	for _, program := range []string{r.Node, r.Bwrap} {
		if dir := filepath.Dir(program); !slices.Contains(base, dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	// A relative entry, or the half of one that holds the separator, would mean the current folder.
	dirs = slices.DeleteFunc(append(dirs, base...), func(dir string) bool {
		return !filepath.IsAbs(dir) || strings.ContainsRune(dir, filepath.ListSeparator)
	})
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// advice is how this install's service is controlled.
func advice(l folders.Layout, r *installed.Record, verb string) string {
	if r.Service == installed.ServiceSystem {
		// sudo has a PATH of its own.
		return privilege.Advice(printable.Word(l.Binary()) + " service " + verb)
	}
	return "run `rulith service " + verb + "`"
}

func checkPrivilege(l folders.Layout, r *installed.Record, verb string) error {
	if r.Service != installed.ServiceSystem || privilege.Held() {
		return nil
	}
	return fault.New(fault.Failed, "only %s can %s the service of a --system install", privilege.Holder(), verb).
		Hint("%s", advice(l, r, verb))
}
