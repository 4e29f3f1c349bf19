package inside

import (
	"syscall"

	"github.com/rulith-dev/rulith/internal/proctree/keeper"
)

const refused = 126

func init() {
	if value, _ := syscall.Getenv(keeper.Variable); value == Name {
		syscall.Exit(serve())
	}
}

// serve runs on the main thread, as all of init does. That matters: Landlock
// binds the thread that asks for it, and what that thread forks.
func serve() (code int) {
	// The other threads stay unbound, so the command must not trace this process.
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0)
	plan, ok := readPlan()
	if !ok {
		return refused
	}
	outcome, text := check(plan)
	pid := 0
	if outcome == Running {
		pid, outcome, text = start(plan)
	}
	tell(outcome, text)
	if outcome != Running {
		return refused
	}
	go obeyOwner()
	code = reapUntil(pid)
	// Exiting would end the rest too, but the owner would then have to wait
	// for the kernel to take the namespaces down as well.
	_ = syscall.Kill(-1, syscall.SIGKILL)
	reapUntil(noneLeft)
	tell(Ended, string([]byte{byte(code)}))
	return code
}

func tell(outcome Outcome, text string) {
	_, _ = syscall.SendmsgN(OwnerFD, append([]byte{byte(outcome)}, text...), nil, nil, syscall.MSG_NOSIGNAL)
}

func readPlan() (Plan, bool) {
	var text []byte
	buffer := make([]byte, 32<<10)
	for {
		n, _ := syscall.Read(OwnerFD, buffer)
		if n <= 0 {
			return Plan{}, false
		}
		text = append(text, buffer[:n]...)
		if end := len(text); end > 1 && text[end-1] == 0 && text[end-2] == 0 {
			return DecodePlan(text)
		}
	}
}

func start(plan Plan) (pid int, outcome Outcome, text string) {
	for _, fd := range keeper.Numbered("/proc/self/fd") {
		syscall.CloseOnExec(fd)
	}
	if err := syscall.Chdir(plan.Dir); err != nil {
		return 0, NoFolder, err.Error()
	}
	if err := restrict(plan); err != nil {
		return 0, NoLandlock, err.Error()
	}
	attributes := &syscall.ProcAttr{Env: plan.Env, Files: []uintptr{0, 1, StderrFD}, Sys: &syscall.SysProcAttr{Setsid: true}}
	outcome = NotFound
	for _, path := range candidates(plan.Args[0], plan.Env) {
		var info syscall.Stat_t
		if syscall.Stat(path, &info) != nil {
			continue
		}
		pid, err := syscall.ForkExec(path, plan.Args, attributes)
		if err == syscall.ENOEXEC {
			// As a shell does with a script that has no #! line.
			pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", path}, plan.Args[1:]...), attributes)
		}
		if err == nil {
			return pid, Running, ""
		}
		outcome, text = CannotRun, err.Error()
	}
	return 0, outcome, text
}

// candidates is where a program of that name may lie, in the PATH's order.
func candidates(name string, env []string) (paths []string) {
	for _, c := range name {
		if c == '/' {
			return []string{name}
		}
	}
	search := "/usr/local/bin:/usr/bin:/bin"
	for _, entry := range env {
		if len(entry) > 5 && entry[:5] == "PATH=" {
			search = entry[5:]
		}
	}
	start := 0
	for end, c := range search + ":" {
		if c == ':' {
			if end > start && name != "" {
				paths = append(paths, search[start:end]+"/"+name)
			}
			start = end + 1
		}
	}
	return paths
}

func obeyOwner() {
	for signal := make([]byte, 1); ; {
		if n, _ := syscall.Read(OwnerFD, signal); n <= 0 {
			syscall.Exit(128 + int(syscall.SIGKILL))
		}
		// check has shown that this is PID 1 of a namespace, which bounds "every process".
		_ = syscall.Kill(-1, syscall.Signal(signal[0]))
	}
}

// noneLeft is the id of no process, so reapUntil goes on until it has no child.
const noneLeft = 0

func reapUntil(command int) (code int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		switch {
		case pid == command && status.Signaled():
			return 128 + int(status.Signal())
		case pid == command:
			return status.ExitStatus()
		case err == syscall.ECHILD:
			return refused
		}
	}
}
