package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/runtime/hidden"
)

// Policy is what a command may touch. Whatever it does not name can be read
// and not written. Every path is real: absolute, and with no link in it.
type Policy struct {
	UserHome   string
	ToolFolder string   // writable; holds the caches
	Writable   []string // the project

	// These lie within Writable.
	ReadOnly []string // exists, and may not change
	Pinned   []string // may change inside, but not be renamed or replaced
	Reserved []string // may not come to exist; Linux cannot enforce this

	Credentials []string // hidden, whatever Readable says
	Decoy       string   // a file in Credentials, on which the hiding is tried
	Hidden      []string // hidden, whether or not it exists yet
	Readable    []string // visible, even within Hidden or a folder that the sandbox replaces

	NoNetwork bool
	// HidesMore says that the user has added to Hidden, and so counts on it.
	HidesMore bool
}

const decoyText = "rulith-decoy/1: no secret, but no sandboxed command may read this\n"

// PolicyFor is an Agent's policy before a project is added to it.
func PolicyFor(l folders.Layout, agent string, isolation settings.Isolation, getenv func(string) string) Policy {
	p := Policy{
		UserHome:   folders.Real(l.User),
		ToolFolder: folders.Real(l.Work(agent)),
		Decoy:      filepath.Join(folders.Real(l.Run()), "decoy"),
		Hidden:     hidden.Paths(l.User, isolation, getenv),
		Readable:   []string{folders.Real(l.Adapters(agent)), folders.Real(l.Releases())},
		NoNetwork:  isolation.Network == settings.NoNetwork,
		HidesMore:  len(isolation.Hide) > 0,
	}
	// Other Agents' tool folders are not this one's business.
	p.Hidden = append(p.Hidden, filepath.Dir(p.ToolFolder), folders.Real(l.DefaultHome()))
	for _, root := range l.CredentialRoots() {
		p.Credentials = append(p.Credentials, folders.Real(root))
		// The npm package's folders are not checked for links, so they may lie elsewhere.
		for _, name := range []string{"app", "manager"} {
			if path := folders.Real(filepath.Join(root, name)); !withinAny(path, p.Credentials) {
				p.Credentials = append(p.Credentials, path)
			}
		}
	}
	for _, path := range isolation.AllowRead {
		path = settings.ExpandPath(path, l.User)
		if !folders.Within(folders.Real(path), folders.Real(l.Data)) && !slices.Contains(p.Hidden, folders.Real(path)) {
			p.Readable = append(p.Readable, folders.Real(path))
		}
	}
	return p
}

// CanRead says whether a command could read path, which must be real.
func (p Policy) CanRead(path string) bool {
	if withinAny(path, p.Credentials) {
		return false
	}
	hider := nearest(path, p.Hidden)
	return hider == "" || len(nearest(path, append(p.writable(), p.Readable...))) > len(hider)
}

// CanWrite says whether a command could create or change path, which must be real.
func (p Policy) CanWrite(path string) bool {
	return p.CanRead(path) && len(nearest(path, p.writable())) > len(nearest(path, slices.Concat(p.ReadOnly, p.Reserved, p.Hidden)))
}

func (p Policy) writable() []string { return append([]string{p.ToolFolder}, p.Writable...) }

// prepare makes what the policy counts on, and refuses one that contradicts itself.
func (p Policy) prepare() error {
	if p.ToolFolder == "" || !withinAny(p.Decoy, p.Credentials) {
		return fault.New(fault.Refused, "the sandbox was given no tool folder or no credential folder")
	}
	for _, dir := range p.writable() {
		for _, root := range p.Credentials {
			if folders.Within(dir, root) || folders.Within(root, dir) {
				return fault.New(fault.Refused, "commands may not write %s, because it overlaps the credential folder %s", dir, root).
					Hint("keep projects and RULITH_HOME apart")
			}
		}
	}
	err := protect.MakeDir(p.ToolFolder)
	if _, missing := os.Stat(p.Decoy); err == nil && errors.Is(missing, fs.ErrNotExist) {
		if err = protect.MakeDir(filepath.Dir(p.Decoy)); err == nil {
			err = atomicfile.Write(p.Decoy, []byte(decoyText), 0o600)
		}
	}
	if err != nil {
		return fault.New(fault.Refused, "the sandbox cannot be prepared: %w", err).Hint("make room on the disk, then run `rulith doctor --fix`")
	}
	return nil
}

// nearest is the deepest of dirs that is or holds path, or "".
func nearest(path string, dirs []string) (best string) {
	for _, dir := range dirs {
		if len(dir) > len(best) && folders.Within(path, dir) {
			best = dir
		}
	}
	return best
}

func withinAny(path string, dirs []string) bool { return nearest(path, dirs) != "" }
