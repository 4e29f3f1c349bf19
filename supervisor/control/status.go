// Package control is how other processes talk to the supervisor: the status
// that it reports, both ends of the channel, and what it leaves on disk for the
// time when it cannot answer.
//
// The channel is a socket that only the owner can open. A connection carries
// one request, a line of JSON that names its protocol version, and then the
// replies. Both are limited in size and time. No reply holds a secret
// but the page's address.
package control

import (
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
)

// The roles of an Agent.
const (
	AgentRole  = "agent"
	WorkerRole = "worker"
)

// RoleNames lists the roles in the order in which they are shown.
func RoleNames() []string { return []string{AgentRole, WorkerRole} }

// State is what a role is doing. The values are a public contract.
type State string

// The states of a role.
const (
	Starting   State = "starting"    // being verified, or started and not yet ready
	Running    State = "running"     // ready, and has stayed up
	Restarting State = "restarting"  // crashed, and has not yet shown that it stays up
	NeedsSetup State = "needs-setup" // waits for a change of its settings
	Blocked    State = "blocked"     // a check refuses to let it start
	Stopped    State = "stopped"     // not meant to run
)

// Status is what `rulith status --json` prints.
type Status struct {
	Release    Release    `json:"release"`
	Supervisor Supervisor `json:"supervisor"`
	// Sandbox is set when the self-test failed, so that isolated commands will be refused.
	Sandbox *Trouble `json:"sandbox,omitempty"`
	// NodeWorker is set when the Worker is a Node script that cannot isolate commands on this computer.
	NodeWorker *WorkerLimit `json:"nodeWorker,omitempty"`
	Agents     []Agent      `json:"agents"`
}

// WorkerLimit is what becomes of the commands of an Agent whose switch is on, and why.
type WorkerLimit struct {
	Commands Fate `json:"commands"`
	Trouble
}

// Fate is what a Worker does with a command that it cannot isolate.
type Fate string

// The fates of such a command.
const (
	Refused    Fate = "refused"
	Unisolated Fate = "unisolated"
)

// Trouble is why something is not as it should be, and how to mend it.
type Trouble struct {
	Reason string `json:"reason,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

// Explain is the trouble that err describes.
func Explain(err error) Trouble {
	failure := fault.From(err)
	return Trouble{Reason: failure.Cause(), Fix: failure.Fix()}
}

// Release is the release that roles are started from.
type Release struct {
	Version string `json:"version"`
	Path    string `json:"path"`
	Digest  string `json:"digest,omitempty"`
	// Signer and VerifiedAt come from the last verification, and are empty if that failed.
	Signer     string    `json:"signer,omitempty"`
	VerifiedAt time.Time `json:"verifiedAt,omitzero"`
}

// Recorded is the release as the install record names it, not yet verified.
func Recorded(l folders.Layout, r *installed.Record) Release {
	return Release{Version: r.Current.Version, Path: r.Dir(l), Digest: r.Current.Digest}
}

// Supervisor is the supervisor's own process. While it is down, PID is 0 and
// Trouble says why, if that is known.
type Supervisor struct {
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	Stopping  bool      `json:"stopping,omitempty"`
	// ExitCode is that of the last supervisor, if it refused to start.
	ExitCode fault.Code `json:"exitCode,omitempty"`
	Trouble
}

// Agent is one Agent. Trouble is set while its settings cannot be read.
type Agent struct {
	Name            string `json:"name"`
	Isolation       string `json:"isolation"` // IsolationOn or IsolationOff
	CommandsRefused bool   `json:"commandsRefused,omitempty"`
	// RestartPending is set while the Worker waits for a command to finish, to restart without isolation.
	RestartPending bool            `json:"restartPending,omitempty"`
	Roles          map[string]Role `json:"roles"`
	Trouble
}

// The positions of an Agent's switch.
const (
	IsolationOn  = "on"
	IsolationOff = "off"
)

// IsolationOf is the position of the switch in s.
func IsolationOf(s settings.Settings) string {
	if s.Isolation.Off {
		return IsolationOff
	}
	return IsolationOn
}

// Role is an Agent's own process, or its Worker.
type Role struct {
	State State `json:"state"`
	PID   int   `json:"pid"` // 0 while there is no process
	// Restarts counts every start but the first, and Recoveries those of them that
	// followed a crash. Crashes counts the exits that came in a row, without a
	// steady run between them.
	Restarts   int       `json:"restarts"`
	Recoveries int       `json:"recoveries"`
	Crashes    int       `json:"crashes,omitempty"`
	Since      time.Time `json:"since,omitzero"`
	// Availability is the role's own word: "online" or "offline".
	Availability string `json:"availability,omitempty"`
	// Overdue marks a process that should have been ready by now.
	Overdue bool `json:"overdue,omitempty"`
	Trouble
}

// Agent finds one Agent; it is the zero Agent if there is none.
func (s Status) Agent(name string) Agent {
	for _, a := range s.Agents {
		if a.Name == name {
			return a
		}
	}
	return Agent{}
}

// Role finds one role; it is the zero Role if there is no such Agent.
func (s Status) Role(agent, role string) Role { return s.Agent(agent).Roles[role] }

// Settled says that no role is on its way up or down. One that is overdue may
// never be ready, so it is not waited for.
func (s Status) Settled() bool {
	for _, agent := range s.Agents {
		for _, role := range agent.Roles {
			if role.State == Starting && !role.Overdue || role.State == Stopped && role.PID != 0 {
				return false
			}
		}
	}
	return !s.Supervisor.Stopping
}
