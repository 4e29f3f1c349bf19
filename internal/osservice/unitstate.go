package osservice

import (
	"strconv"
	"strings"
)

// stateProperties is what parseState reads.
const stateProperties = "LoadState,ActiveState,SubState,UnitFileState,MainPID,NRestarts,ExecMainCode,ExecMainStatus"

// parseState reads the output of `systemctl show`.
func parseState(output string) State {
	property := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		property[name] = value
	}
	state := State{Enabled: property["UnitFileState"] == "enabled"}
	state.PID, _ = strconv.Atoi(property["MainPID"])
	state.Restarts, _ = strconv.Atoi(property["NRestarts"])
	const exited = "1" // CLD_EXITED; otherwise the status is a signal's number
	if property["ExecMainCode"] == exited {
		state.ExitCode, _ = strconv.Atoi(property["ExecMainStatus"])
	}
	switch active := property["ActiveState"]; {
	case strings.HasPrefix(property["SubState"], "auto-restart"):
		state.Phase = Restarting
	case active == "active" || active == "activating" || active == "reloading":
		state.Phase = Running
	case active == "deactivating":
		state.Phase = Stopping
	case property["LoadState"] != "loaded":
		state.Phase = Missing
	case active == "failed":
		state.Phase = Failed
	default:
		state.Phase = Stopped
	}
	return state
}
