package control

import (
	"fmt"
	"strings"
	"time"
)

// Metrics is the status in Prometheus' text format.
func (s Status) Metrics() string {
	var m metrics
	m.family("gauge", "rulith_up", "Whether the supervisor runs.")
	m.sample(is(s.Supervisor.PID != 0))
	m.moment("rulith_start_time_seconds", "When the supervisor started.", s.Supervisor.StartedAt)
	if s.Release.Path != "" {
		m.family("gauge", "rulith_release_info", "The installed release.")
		m.sample(1, "version", s.Release.Version, "signer", s.Release.Signer)
	}
	m.moment("rulith_release_verified_time_seconds", "When the release last passed verification.", s.Release.VerifiedAt)

	m.family("gauge", "rulith_isolation_enabled", "Whether an Agent's commands must be isolated.")
	for _, a := range s.Agents {
		m.sample(is(a.Isolation == IsolationOn), "agent", a.Name)
	}
	m.family("gauge", "rulith_commands_refused", "Whether an Agent's commands are refused, because they cannot be isolated.")
	for _, a := range s.Agents {
		m.sample(is(a.CommandsRefused), "agent", a.Name)
	}
	m.family("gauge", "rulith_role_state", "Whether a role is in a state.")
	for _, a := range s.Agents {
		for _, role := range RoleNames() {
			for _, state := range []State{Starting, Running, Restarting, NeedsSetup, Blocked, Stopped} {
				m.sample(is(a.Roles[role].State == state), "agent", a.Name, "role", role, "state", string(state))
			}
		}
	}
	m.family("counter", "rulith_role_restarts_total", "How often a role was started again.")
	for _, a := range s.Agents {
		for _, role := range RoleNames() {
			m.sample(int64(a.Roles[role].Restarts), "agent", a.Name, "role", role)
		}
	}
	m.family("counter", "rulith_role_recoveries_total", "How often a role was started again after a crash.")
	for _, a := range s.Agents {
		for _, role := range RoleNames() {
			m.sample(int64(a.Roles[role].Recoveries), "agent", a.Name, "role", role)
		}
	}
	return m.String()
}

type metrics struct {
	strings.Builder
	name string // of the family being written
}

func (m *metrics) family(kind, name, help string) {
	m.name = name
	fmt.Fprintf(m, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

func (m *metrics) moment(name, help string, t time.Time) {
	if !t.IsZero() {
		m.family("gauge", name, help)
		m.sample(t.Unix())
	}
}

// sample takes each label as a name and a value.
func (m *metrics) sample(value int64, labels ...string) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, labels[i]+`="`+escape.Replace(labels[i+1])+`"`)
	}
	set := ""
	if len(pairs) > 0 {
		set = "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintf(m, "%s%s %d\n", m.name, set, value)
}

func is(yes bool) int64 {
	if yes {
		return 1
	}
	return 0
}
