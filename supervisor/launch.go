package supervisor

import (
	"crypto/rand"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/runtime/child"
	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// process is one run of a role.
type process struct {
	*child.Process
	output   *output
	serveKey string
	entry    *running.Command // an unisolated Worker's
}

// launch makes the checks, unless the start checks have just done so, and
// starts the role. Exit 3 means that the release has no such role.
func (k *keeper) launch(verified *release.Verified) (*process, error) {
	l, r := k.s.Layout, k.role
	if verified == nil {
		var err error
		if verified, err = k.s.checkAfresh(); err != nil {
			failure := fault.From(err)
			if failure.Code == fault.Absent {
				failure.Code = fault.Unverified
			}
			return nil, failure
		}
	}
	// The check may have been of a newer release than this plan's.
	if err := k.ctx.Err(); err != nil {
		return nil, err
	}
	spec, err := k.plan.command(l, r, verified)
	if err != nil {
		return nil, err
	}
	for _, dir := range []string{l.Work(r.agent), l.Adapters(r.agent)} {
		if err := protect.MakeDir(dir); err != nil {
			return nil, err
		}
	}

	p := &process{}
	if r.kind == control.AgentRole {
		port, err := freePort()
		if err != nil {
			return nil, fault.New(fault.Failed, "no free port on the loopback address: %w", err)
		}
		p.serveKey = rand.Text()
		spec.Env = append(spec.Env, serveKeyVar+"="+p.serveKey, servePortVar+"="+strconv.Itoa(port))
	}
	if p.output, err = newOutput(); err != nil {
		return nil, err
	}
	k.s.secrets.Add(p.serveKey)
	spec.Stdout, spec.Stderr = p.output.stdout.child, p.output.stderr.child
	var root proctree.Identity
	spec.Admit = func(keeper proctree.Identity) error { root = keeper; return nil }
	p.Process, err = child.Start(spec)
	p.output.copyTo(k.s.log, r.source())
	if err != nil {
		k.finish(p)
		return nil, fault.New(fault.Failed, "cannot start %s: %w", spec.Path, err)
	}
	if k.plan.unisolated() {
		k.register(p, root)
	}
	return p, nil
}

// finish lets go of what a process needed, once its output has ended.
func (k *keeper) finish(p *process) {
	p.output.wait()
	k.s.secrets.Forget(p.serveKey)
	if p.entry != nil {
		p.entry.Leave()
	}
}

// command says what to run. Every file in it, Node aside, is one that was verified.
func (p plan) command(l folders.Layout, r *role, verified *release.Verified) (proctree.Spec, error) {
	declared, found := verified.Manifest().Role(r.kind)
	if !found && p.path == "" {
		return proctree.Spec{}, fault.New(fault.Absent, "the release has no %s", r.kind)
	}
	entry := declared.Entry()
	if p.path != "" {
		entry = inRelease(verified.Dir(), p.path)
	}
	file, err := verified.Path(entry)
	if err != nil {
		return proctree.Spec{}, fault.New(fault.Usage, "paths.%s is %q, which is not a file of the verified release", r.kind, p.path).
			Hint("name a file of the release, or remove it from %s", l.Settings(r.agent))
	}

	spec := proctree.Spec{Path: file, Args: slices.Concat(declared.Args, p.args), Dir: verified.Dir()}
	if r.kind == control.WorkerRole {
		spec.Dir = filepath.Dir(file)
	}
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		spec.Env = append(spec.Env, name+"="+p.env[name])
	}
	if declared.Program != "" {
		spec.Env = slices.Concat(spec.Env, l.Env(), []string{"RULITH_AGENT=" + r.agent})
		return spec, nil
	}
	spec.Path, spec.Args = p.node, slices.Insert(spec.Args, 0, file)
	return spec, checkNode(l, p.node)
}

// inRelease spells a `paths` value as the manifest would. Whether it is listed there is for Verified to say.
func inRelease(dir, path string) string {
	if filepath.IsAbs(path) {
		if rel, err := filepath.Rel(dir, folders.Real(path)); err == nil {
			path = rel
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

func checkNode(l folders.Layout, node string) error {
	const fix = "install Node, then run `rulith install` again with the same release; `--node PATH` chooses one"
	if !filepath.IsAbs(node) {
		return fault.New(fault.Failed, "this role needs Node, and none was recorded at install").Hint(fix)
	}
	if _, err := exec.LookPath(node); err != nil {
		return fault.New(fault.Failed, "the recorded Node, %s, is gone or cannot be run", node).Hint(fix)
	}
	if grant.CommandsCanWrite(l, node) {
		return fault.New(fault.Unprotected, "the recorded Node, %s, lies where commands can write", node).Hint(fix)
	}
	return nil
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
