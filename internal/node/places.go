package node

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/rulith-dev/rulith/internal/folders"
)

// candidates lists the programs that may be Node, best first.
func candidates(l folders.Layout, recorded string, getenv func(string) string) []string {
	paths := []string{recorded}
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		paths = append(paths, filepath.Join(dir, "node"), filepath.Join(dir, "nodejs"))
	}
	// The installer's folder joins the PATH only of terminals that are opened later.
	paths = append(paths, filepath.Join(getenv("ProgramFiles"), "nodejs", "node"))
	paths = append(paths, managed(l, getenv)...)

	var programs []string
	for _, path := range paths {
		// A relative PATH entry means the current folder, which may be anybody's.
		if !filepath.IsAbs(path) {
			continue
		}
		if program, err := exec.LookPath(path); err == nil && !slices.Contains(programs, program) {
			programs = append(programs, program)
		}
	}
	return programs
}

// managed lists what version managers have installed, newest first. They join
// the PATH only in an interactive shell, so sudo, ssh and cron do not see them.
func managed(l folders.Layout, getenv func(string) string) []string {
	type install struct {
		version *semver.Version
		path    string
	}
	var installs []install
	for _, m := range managers(runtime.GOOS) {
		root := cmp.Or(getenv(m.variable), filepath.Join(l.User, m.home))
		matches, _ := fs.Glob(os.DirFS(root), m.pattern)
		for _, match := range matches {
			name := strings.Split(match, "/")[slices.Index(strings.Split(m.pattern, "/"), "*")]
			if version, err := semver.NewVersion(name); err == nil {
				installs = append(installs, install{version, filepath.Join(root, match, "node")})
			}
		}
	}
	slices.SortStableFunc(installs, func(a, b install) int { return b.version.Compare(a.version) })
	paths := make([]string, len(installs))
	for i, found := range installs {
		paths[i] = found.path
	}
	return paths
}

// manager is where a version manager keeps its Nodes: under the folder that
// variable names, or else under home. The * in pattern is the version.
type manager struct{ variable, home, pattern string }

func managers(goos string) []manager {
	if goos == "windows" {
		return []manager{
			{"NVM_HOME", "AppData/Local/nvm", "*"},
			{"", "AppData/Roaming/nvm", "*"},
			{"FNM_DIR", "AppData/Roaming/fnm", "node-versions/*/installation"},
			{"VOLTA_HOME", "AppData/Local/Volta", "tools/image/node/*"},
		}
	}
	return []manager{
		{"NVM_DIR", ".nvm", "versions/node/*/bin"},
		{"", ".config/nvm", "versions/node/*/bin"},
		{"FNM_DIR", ".local/share/fnm", "node-versions/*/installation/bin"},
		{"", ".fnm", "node-versions/*/installation/bin"},
		{"VOLTA_HOME", ".volta", "tools/image/node/*/bin"},
		{"ASDF_DATA_DIR", ".asdf", "installs/nodejs/*/bin"},
		{"MISE_DATA_DIR", ".local/share/mise", "installs/node/*/bin"},
		{"NODENV_ROOT", ".nodenv", "versions/*/bin"},
		{"", "Library/Application Support/fnm", "node-versions/*/installation/bin"},
	}
}
