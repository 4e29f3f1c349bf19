package installer

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/ledger"
	"github.com/rulith-dev/rulith/internal/ondisk"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/service"
)

// leftovers is what is Rulith's by its name alone. RULITH_HOME or RULITH_DATA
// may be a folder with other things in it, and the ledger may be lost, so
// nothing goes only because of where it lies.
type leftovers struct {
	record []string
	files  []string // removed with all that they hold
	shells []string // removed if they are empty by then, last first
	spared []string // trees that only a purge removes
	kept   []string // where the user will find those
}

// holdsProgram is false for the account's part of a --system install.
func (u *uninstall) holdsProgram() bool { return u.asRoot || !u.Layout.IsSystem }

func (u *uninstall) leftovers() leftovers {
	var left leftovers
	if !u.asRoot {
		u.accountLeftovers(&left)
	}
	if l := u.Layout; u.holdsProgram() {
		left.record = append(temporaries(l.Record()), l.Record())
		left.files = append(left.files, releaseFolders(l.Releases())...)
		if record, err := installed.Load(l); err == nil && ondisk.IsFolder(l.Releases()) {
			left.files = append(left.files, record.Dir(l))
		}
		if bin := filepath.Dir(l.Binary()); ondisk.IsFolder(bin) {
			left.files = append(append(left.files, temporaries(l.Binary())...), l.Binary())
		}
		left.shells = append(left.shells, l.Releases(), filepath.Dir(l.Binary()))
	}
	// With no trace of an install, or in a folder that was there before it, an empty folder may be the user's.
	if !slices.ContainsFunc(append(left.record, left.files...), ondisk.Exists) {
		left.shells = nil
	}
	left.shells = slices.DeleteFunc(left.shells, func(dir string) bool { return u.wasFound(dir) || u.wasFound(filepath.Dir(dir)) })
	return left
}

func (u *uninstall) accountLeftovers(left *leftovers) {
	l := u.Layout
	work, adapters := filepath.Dir(l.Work(folders.DefaultAgent)), filepath.Dir(l.Adapters(folders.DefaultAgent))
	left.shells = []string{l.Data, work, adapters, l.Run(), l.Logs(), l.Agents()}
	if l.Home == l.DefaultHome() {
		left.files = []string{l.Run(), l.Logs()}
	} else {
		left.files = slices.Concat(
			matching(l.Run(), "commands", "decoy", "settings.lock", "supervisor.lock", "supervisor.json", "control.sock", "worker-*.sock", "agent-*.sock"),
			matching(l.Logs(), "rulith.log*", "audit-*.jsonl", "audit-*.jsonl.[0-9]"))
	}

	agents, err := settings.Agents(l)
	if err != nil {
		agents = []string{folders.DefaultAgent}
	}
	var credentials, tools []string
	for _, agent := range agents {
		left.files = append(left.files, matching(work, agent)...)
		for _, dir := range matching(adapters, agent) {
			if u.Purge || len(matching(dir, "*")) > 0 {
				tools = append(tools, dir)
			}
			left.shells = append(left.shells, dir)
		}
		if agent != folders.DefaultAgent {
			credentials = append(credentials, matching(l.Agents(), agent)...)
			continue
		}
		for _, path := range []string{l.Settings(agent), l.ToolManifest(agent)} {
			credentials = append(append(credentials, temporaries(path)...), path)
		}
	}
	if u.Purge {
		left.files = slices.Concat(left.files, tools, credentials)
		return
	}
	left.spared = []string{l.Agents()}
	if slices.ContainsFunc(credentials, ondisk.Exists) {
		left.kept = append(left.kept, l.Home)
	}
	if len(tools) > 0 {
		left.spared, left.kept = append(left.spared, adapters), append(left.kept, adapters)
	}
}

// presumedEntries is what an install would have written down, as far as the
// machine shows that it was this install's doing and the ledger does not.
func (u *uninstall) presumedEntries() []ledger.Entry {
	if !u.holdsProgram() {
		return nil
	}
	l := u.Layout
	entries := u.presumedPath()
	record := installed.Record{Service: installed.ServiceUser}
	if u.asRoot {
		record.Service, record.Account = installed.ServiceSystem, cmp.Or(u.account, &installed.Account{})
	}
	if spec := service.Spec(l, &record); unitRemains(unitEntry(spec)) && spec.Conflict() == nil {
		entries = append(entries, unitEntry(spec))
	}
	return slices.DeleteFunc(entries, among(u.entries))
}

// matching lists what lies in dir under one of the patterns. It does not look through a link.
func matching(dir string, patterns ...string) []string {
	if !ondisk.IsFolder(dir) {
		return nil
	}
	var paths []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// temporaries is what killed writers of path left beside it.
func temporaries(path string) []string {
	return matching(folders.Real(filepath.Dir(path)), atomicfile.TempPrefix(path)+"*")
}
