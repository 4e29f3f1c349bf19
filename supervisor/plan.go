package supervisor

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/runtime/fence"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// plan is all that decides how a role is started. A role is restarted exactly
// when its plan changes, so an edit that changes nothing for it leaves it alone.
type plan struct {
	off    control.Trouble // why the role is not to run
	broken control.Trouble // why its settings do not let it run

	release string // tells one installed release from another
	node    string
	path    string // from `paths`
	args    []string
	env     map[string]string
	tools   string // the Worker reads its Tool Manifest only when it starts
}

func (p plan) equal(other plan) bool { return reflect.DeepEqual(p, other) }

// The variables that only the supervisor sets.
const (
	serveKeyVar  = "RULITH_SERVE_KEY"
	servePortVar = "RULITH_SERVE_PORT"
	sandboxVar   = "RULITH_ADAPTER_SANDBOX"
)

func planRole(o Options, record *installed.Record, agent, kind string, s settings.Settings, tools string) plan {
	if o.Roles != nil {
		if !slices.Contains(o.Roles, kind) {
			return plan{off: control.Trouble{Reason: "left out by --role"}}
		}
		s.Roles = o.Roles
	}
	if !s.Runs(kind) {
		return plan{off: control.Trouble{Reason: "turned off in its settings"}}
	}
	own := s.Role(kind)
	for _, name := range slices.Sorted(maps.Keys(own.Env)) {
		if loadsCode(name, own.Env[name]) {
			return plan{broken: control.Explain(
				fault.New(fault.Usage, "%s.env.%s could load code from outside the verified release", kind, name).
					Hint("remove it from %s", o.Layout.Settings(agent)))}
		}
	}
	p := plan{
		release: fmt.Sprint(record.Current.Folder, " ", record.Current.Digest, " ", record.Current.InstalledAt.UnixNano()),
		node:    record.Node,
		path:    s.Paths[kind],
		args:    append([]string(nil), own.Args...), // so that empty equals absent
		env:     roleEnv(o, agent, kind, s),
	}
	if kind == control.WorkerRole {
		p.tools = tools
	}
	return p
}

// roleEnv layers, each over the last: what is harmless of the supervisor's
// environment, the role's own credentials in it, its settings, and what the
// host decides. A blank value is never passed and hides nothing.
func roleEnv(o Options, agent, kind string, s settings.Settings) map[string]string {
	env := map[string]string{}
	for _, entry := range fence.Inherited(o.Env) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	give := func(name, value string) {
		if strings.TrimSpace(value) != "" && !isHostsOwn(name) {
			setVariable(runtime.GOOS, env, name, value)
		}
	}
	// Two Agents with one credential would keep taking over from each other.
	if agent == folders.DefaultAgent {
		for _, entry := range o.Env {
			if name, value, _ := strings.Cut(entry, "="); deployedFor(name) == kind {
				give(name, value)
			}
		}
	}
	for name, value := range s.Role(kind).Env {
		give(name, value)
	}
	if kind == control.WorkerRole {
		roots, _ := json.Marshal(o.Layout.CredentialRoots()) // strings always encode
		env["RULITH_CREDENTIAL_ROOTS"] = string(roots)
		env["RULITH_LOCAL_CONFIG"] = o.Layout.Settings(agent)
		env["RULITH_TOOLS_FILE"] = o.Layout.ToolManifest(agent)
		env["RULITH_WORKER_ROOT"] = o.Layout.Adapters(agent)
		if s.Isolation.Off {
			env[sandboxVar] = "off"
		}
	}
	return env
}

// setVariable replaces a variable. On Windows, the settings' PATH must replace the inherited Path.
func setVariable(goos string, env map[string]string, name, value string) {
	if goos == "windows" {
		maps.DeleteFunc(env, func(other, _ string) bool { return strings.EqualFold(other, name) })
	}
	env[name] = value
}

// deployedFor names the role that a variable of the supervisor's environment is meant for, if any.
func deployedFor(name string) string {
	switch {
	case name == "RULITH_TOKEN", name == "RULITH_URL", strings.HasPrefix(name, "RULITH_MODEL"):
		return control.AgentRole
	case name == "RULITH_WORK_URL", strings.HasPrefix(name, "RULITH_CONNECTION"):
		return control.WorkerRole
	}
	return ""
}

// isHostsOwn keeps settings from turning isolation off behind the switch's back, or from moving the channel.
func isHostsOwn(name string) bool {
	switch name = strings.ToUpper(name); name {
	case serveKeyVar, servePortVar, sandboxVar, "RULITH_LOCAL_EVENTS",
		"RULITH_CREDENTIAL_ROOTS", "RULITH_LOCAL_CONFIG", "RULITH_TOOLS_FILE", "RULITH_WORKER_ROOT":
		return true
	}
	return strings.HasPrefix(name, "NODE_CHANNEL_")
}

// loadsCode lets through only those of Node's options that are known to load nothing.
func loadsCode(name, value string) bool {
	if !strings.EqualFold(name, "NODE_OPTIONS") {
		return fence.LoadsCode(name) && strings.TrimSpace(value) != ""
	}
	for option := range strings.FieldsSeq(value) {
		switch flag, _, _ := strings.Cut(option, "="); strings.ReplaceAll(flag, "_", "-") {
		case "--max-old-space-size", "--max-semi-space-size", "--max-http-header-size", "--dns-result-order",
			"--use-openssl-ca", "--use-system-ca", "--use-env-proxy", "--enable-source-maps",
			"--no-warnings", "--no-deprecation", "--trace-warnings", "--trace-deprecation", "--trace-uncaught":
		default:
			return true
		}
	}
	return false
}

// secretsIn picks out of an environment what must never be shown.
func secretsIn(env []string) []string {
	own := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		// The settings' wider idea of a secret would also catch XAUTHORITY and the like.
		if deployedFor(name) != "" || fence.IsSecret(name, value) || strings.Contains(value, "@") {
			own[name] = value
		}
	}
	return settings.Settings{Agent: settings.Role{Env: own}}.Secrets()
}

// digestOf changes when a file does, and is empty if there is none.
func digestOf(path string) string {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	_, _ = io.CopyN(sum, file, 16<<20)
	return string(sum.Sum(nil))
}
