// Package folders says where everything of Rulith's lies on disk. It only
// computes paths; no other package spells one out.
package folders

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/rulith-dev/rulith/internal/fault"
)

// DefaultAgent is the Agent whose settings lie at the top of the credential folder.
const DefaultAgent = "default"

// Layout is one account's folders. Every path is absolute and clean.
type Layout struct {
	User   string // the account's home folder
	Home   string // credentials, trust, ledger, logs and sockets; commands see none of it
	Data   string // tool folders, and a per-user install's program and releases
	System string // where a --system install lies, or would lie
	// IsSystem says that the program, releases and trust are root's, under System.
	IsSystem bool
}

// Resolve reads the layout from an environment such as os.Getenv.
func Resolve(getenv func(string) string) (Layout, error) {
	return resolve(runtime.GOOS, getenv)
}

func resolve(goos string, getenv func(string) string) (Layout, error) {
	homeVar := "HOME"
	if goos == "windows" {
		homeVar = "USERPROFILE"
	}
	l := Layout{User: getenv(homeVar)}
	if !filepath.IsAbs(l.User) {
		return Layout{}, fault.New(fault.Usage, "%s is %q, which is not an absolute path", homeVar, l.User).
			Hint("set %s to this account's home folder", homeVar)
	}
	l.User = filepath.Clean(l.User)
	l.Home = l.DefaultHome()

	// As the XDG specification asks, a relative value counts as unset.
	base := func(name, fallback string) string {
		if dir := getenv(name); filepath.IsAbs(dir) {
			return dir
		}
		return fallback
	}
	switch goos {
	case "windows":
		l.Data = filepath.Join(base("LOCALAPPDATA", filepath.Join(l.User, "AppData", "Local")), "Rulith")
		l.System = filepath.Join(base("ProgramFiles", `C:\Program Files`), "Rulith")
	case "darwin":
		l.Data = filepath.Join(l.User, "Library", "Application Support", "Rulith")
		l.System = "/Library/Application Support/Rulith"
	default:
		l.Data = filepath.Join(base("XDG_DATA_HOME", filepath.Join(l.User, ".local", "share")), "rulith")
		l.System = "/opt/rulith"
	}

	for _, o := range []struct {
		name string
		dir  *string
	}{{"RULITH_HOME", &l.Home}, {"RULITH_DATA", &l.Data}, {"RULITH_SYSTEM", &l.System}} {
		if dir := getenv(o.name); dir != "" {
			if !filepath.IsAbs(dir) {
				return Layout{}, fault.New(fault.Usage, "%s is %q, which is not an absolute path", o.name, dir).
					Hint("give %s a full path, or unset it", o.name)
			}
			*o.dir = filepath.Clean(dir)
		}
	}
	return l, l.checkApart()
}

// checkApart refuses layouts in which protecting, hiding or removing one of
// Rulith's folders would do the same to something else.
func (l Layout) checkApart() error {
	user, home, data := Real(l.User), Real(l.Home), Real(l.Data)
	switch {
	case Within(user, home):
		return fault.New(fault.Usage, "the credential folder %s holds your whole home folder", l.Home).
			Hint("set RULITH_HOME to a folder of its own, or unset it")
	case Within(user, data):
		return fault.New(fault.Usage, "the data folder %s holds your whole home folder", l.Data).
			Hint("set RULITH_DATA to a folder of its own, or unset it")
	case Within(data, home) || Within(home, data):
		return fault.New(fault.Usage, "the credential folder %s and the data folder %s overlap", l.Home, l.Data).
			Hint("set RULITH_HOME and RULITH_DATA to separate folders: commands may read the one and never the other")
	}
	return nil
}

// Env is the variables that make another rulith process resolve this layout.
func (l Layout) Env() []string {
	return []string{"RULITH_HOME=" + l.Home, "RULITH_DATA=" + l.Data, "RULITH_SYSTEM=" + l.System}
}

// DefaultHome is where credentials lie when RULITH_HOME is unset. The npm
// package rulith keeps its own there whatever that variable says.
func (l Layout) DefaultHome() string { return filepath.Join(l.User, ".rulith") }

// CredentialRoots is every folder that holds Rulith credentials.
func (l Layout) CredentialRoots() []string {
	roots := []string{l.Home}
	if other := l.DefaultHome(); !Within(Real(other), Real(l.Home)) {
		if info, err := os.Stat(other); err == nil && info.IsDir() {
			roots = append(roots, other)
		}
	}
	return roots
}

// Program is the folder that holds bin and releases.
func (l Layout) Program() string {
	if l.IsSystem {
		return l.System
	}
	return l.Data
}

// Binary is the installed copy of rulith, which the service runs.
func (l Layout) Binary() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(l.Program(), "bin", "rulith.exe")
	}
	return filepath.Join(l.Program(), "bin", "rulith")
}

// Releases holds one read-only folder for each installed release.
func (l Layout) Releases() string { return filepath.Join(l.Program(), "releases") }

// Record is the file that names the installed release and pins its trust.
func (l Layout) Record() string {
	if l.IsSystem {
		return filepath.Join(l.System, "install.json")
	}
	return filepath.Join(l.Home, "install.json")
}

// Ledger lists what was changed as the account.
func (l Layout) Ledger() string { return filepath.Join(l.Home, "ledger.json") }

// SystemLedger lists what root changed for a --system install.
func (l Layout) SystemLedger() string { return filepath.Join(l.System, "ledger.json") }

// Logs holds the rotated logs.
func (l Layout) Logs() string { return filepath.Join(l.Home, "logs") }

// Run holds sockets, locks and what the last supervisor left to say.
func (l Layout) Run() string { return filepath.Join(l.Home, "run") }

// ControlSocket is where the supervisor listens.
func (l Layout) ControlSocket() string { return filepath.Join(l.Run(), "control.sock") }

// WorkerSocket is where an Agent's built-in Worker serves its Tools.
func (l Layout) WorkerSocket(agent string) string {
	return filepath.Join(l.Run(), "worker-"+agent+".sock")
}

// AgentSocket is where a built-in Agent takes tasks.
func (l Layout) AgentSocket(agent string) string {
	return filepath.Join(l.Run(), "agent-"+agent+".sock")
}

// Agents holds one folder for each Agent but the default one.
func (l Layout) Agents() string { return filepath.Join(l.Home, "agents") }

// AgentHome holds an Agent's settings and Tool Manifest.
func (l Layout) AgentHome(agent string) string {
	if agent == DefaultAgent {
		return l.Home
	}
	return filepath.Join(l.Agents(), agent)
}

// Settings is an Agent's local.json.
func (l Layout) Settings(agent string) string { return filepath.Join(l.AgentHome(agent), "local.json") }

// ToolManifest is an Agent's worker-tools.json.
func (l Layout) ToolManifest(agent string) string {
	return filepath.Join(l.AgentHome(agent), "worker-tools.json")
}

// Work is an Agent's tool folder, which its commands may write.
func (l Layout) Work(agent string) string { return filepath.Join(l.Data, "work", agent) }

// Adapters is an Agent's Worker root, which its commands read and never write.
func (l Layout) Adapters(agent string) string { return filepath.Join(l.Data, "adapters", agent) }
