// Package testrole is an Agent and a Worker for tests. They run on real Node,
// speak the child protocol over Node's own IPC, and never touch the network.
//
// The Agent needs RULITH_TOKEN, and the Worker RULITH_CONNECTION and
// RULITH_CONNECTION_KEY. Without them a role reports "needs setup" and lingers.
// With them it prints "ROLE ready", sends its ready event and reports "online".
// The Agent prints its serve key. The Worker does nothing when it is started
// through a symbolic link. Both exit when the channel closes, and print
// "ROLE stopping (managed)" or "ROLE stopping (SIGTERM)" when asked to stop.
//
// These variables steer them. A switch is on when it is not blank, and "{role}"
// in any value stands for "agent" or "worker".
//
//	TESTROLE_REPORT=FILE      write a [Report] to FILE at each start
//	TESTROLE_STARTS=FILE      append the pid to FILE at each start
//	TESTROLE_IMPORT=A,B       import these packages and print "imported A"
//	TESTROLE_PRINT=TEXT       print TEXT on stdout and on stderr
//	TESTROLE_PRINT_ENV=1      print the whole environment, secrets included
//	TESTROLE_GRANDCHILD=FILE  start a detached process and write its pid to FILE
//	TESTROLE_FLOOD=BYTES      print that much before getting ready, or "forever" after
//	TESTROLE_EXIT=CODE        exit with CODE before getting ready
//	TESTROLE_NO_SETUP=1       get ready even without credentials
//	TESTROLE_NEVER_READY=1    never send the ready event
//	TESTROLE_READY_AFTER=MS   wait before sending it
//	TESTROLE_CRASH_AFTER=MS   exit that long after getting ready
//	TESTROLE_CRASH_CODE=CODE  with this code instead of 1
//	TESTROLE_STATE=STATE      report this availability instead of "online"
//	TESTROLE_MANAGED_STOP=0   do not offer managedStop
//	TESTROLE_DRAIN=MS         take that long to stop, then print "ROLE drained"
//	TESTROLE_IGNORE_STOP=1    ignore stop, SIGTERM and the closing of the channel
package testrole

import _ "embed" // for the scripts

// The scripts' paths in a release.
const (
	Agent  = "agent/rulith-agent.mjs"
	Worker = "worker/rulith-worker.mjs"
)

var (
	//go:embed release/agent/rulith-agent.mjs
	agent string
	//go:embed release/worker/rulith-worker.mjs
	worker string
	//go:embed release/lib/role.mjs
	shared string
)

// Report is what a role writes, as JSON, to the file named by TESTROLE_REPORT.
type Report struct {
	PID  int               `json:"pid"`
	Argv []string          `json:"argv"` // the script, then its arguments
	Cwd  string            `json:"cwd"`
	Env  map[string]string `json:"env"`
}

// Files returns the content of a release by path, in a map that is the caller's.
func Files() map[string]string {
	return map[string]string{Agent: agent, Worker: worker, "lib/role.mjs": shared}
}
