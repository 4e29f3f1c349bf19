package supervisor

import (
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/supervisor/control"
)

const (
	// LogName is the log's name in the folder of logs.
	LogName = "rulith.log"

	ownSource = "supervisor"
)

// LogFilter keeps the entries of one Agent, of one role, or of both; an empty
// name stands for any. What the supervisor says about a role counts as that role's.
func LogFilter(agent, role string) (func(logfile.Entry) bool, error) {
	switch role {
	case "", control.AgentRole, control.WorkerRole:
	case ownSource:
		return func(e logfile.Entry) bool { return e.Source == ownSource }, nil
	default:
		return nil, fault.New(fault.Usage, "there is no role %q", role).Hint("use --role agent, worker or supervisor")
	}
	return func(e logfile.Entry) bool {
		about := e.Source
		if about == ownSource {
			about, _, _ = strings.Cut(e.Text, " ")
		}
		itsAgent, itsRole, _ := strings.Cut(about, "/")
		return (agent == "" || agent == itsAgent) && (role == "" || role == itsRole)
	}, nil
}
