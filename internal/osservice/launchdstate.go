package osservice

import (
	"strconv"
	"strings"
	"time"
)

const (
	// steadyAfter is how long a program that keeps crashing must last to count as running.
	steadyAfter = 10 * time.Second
	// cannotSpawn is EX_CONFIG, which launchd reports for a program that it could not run at all.
	cannotSpawn = 78
)

// parseJob reads the output of `launchctl print` for a job. age says how long a process has run.
func parseJob(output string, age func(pid int) time.Duration) State {
	property := map[string]string{}
	for line := range strings.Lines(output) {
		// The job's own properties have one tab. Deeper blocks have a "state" too.
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "\t"), " = ")
		property[name] = strings.TrimSpace(value)
	}
	number := func(name string) int {
		digits, _, _ := strings.Cut(property[name], ":") // as in "78: EX_CONFIG"
		n, _ := strconv.Atoi(digits)
		return max(n, 0)
	}
	state := State{PID: number("pid"), Restarts: max(number("runs")-1, 0), ExitCode: number("last exit code")}
	crashed := state.ExitCode != 0 || property["last terminating signal"] != "" || property["last exit reason"] != ""
	switch {
	case state.PID == 0 && state.ExitCode == cannotSpawn:
		state.Phase = Failed
	case state.PID == 0 && (crashed || property["state"] == "spawn scheduled"):
		state.Phase = Restarting
	case state.PID == 0:
		state.Phase = Stopped
	case property["state"] == "SIGTERMed" || property["state"] == "SIGKILLed" || property["state"] == "languishing":
		state.Phase = Stopping
	case state.Restarts > 1 && age(state.PID) < steadyAfter:
		state.Phase = Restarting
	default:
		state.Phase = Running
	}
	return state
}

// listsAsDisabled reads the output of `launchctl print-disabled`. Older systems say "true".
func listsAsDisabled(output string) bool {
	const entry = `"` + launchdLabel + `" => `
	return strings.Contains(output, entry+"disabled") || strings.Contains(output, entry+"true")
}
