package osservice

import (
	"testing"
	"time"
)

func TestParseJob(t *testing.T) {
	age := func(pid int) time.Duration { return time.Duration(pid) * time.Second }
	for output, want := range map[string]State{
		"\tstate = running\n\truns = 1\n\tpid = 1\n\tlast exit code = (never exited)\n": {Phase: Running, PID: 1},
		"\tstate = running\n\truns = 9\n\tpid = 1\n\tlast exit code = 1\n":              {Phase: Restarting, PID: 1, Restarts: 8, ExitCode: 1},
		"\tstate = running\n\truns = 9\n\tpid = 60\n\tlast exit code = 1\n":             {Phase: Running, PID: 60, Restarts: 8, ExitCode: 1},
		"\tstate = not running\n\truns = 1\n\tlast terminating signal = Killed: 9\n":    {Phase: Restarting},
		"\tstate = spawn scheduled\n\truns = 1\n\tlast exit code = 78: EX_CONFIG\n":     {Phase: Failed, ExitCode: 78},
		"\tstate = SIGTERMed\n\truns = 1\n\tpid = 5\n":                                  {Phase: Stopping, PID: 5},
		"\tstate = not running\n\tlast exit code = 0\n\tx = {\n\t\tpid = 7\n\t}\n":      {Phase: Stopped},
	} {
		if got := parseJob(output, age); got != want {
			t.Errorf("%q: got %+v, want %+v", output, got, want)
		}
	}
}

func FuzzParseJob(f *testing.F) {
	f.Add("system/x = {\n\tstate = running\n\truns = 3\n\tpid = 7\n\tlast exit code = 78: EX_CONFIG\n}")
	f.Fuzz(func(t *testing.T, output string) {
		got := parseJob(output, func(int) time.Duration { return 0 })
		if got.Phase == "" || got.Phase == Running && (got.PID <= 0 || got.Restarts > 1) {
			t.Errorf("got %+v", got)
		}
	})
}
