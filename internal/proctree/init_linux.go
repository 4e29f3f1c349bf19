package proctree

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// ServeAsInit does nothing unless this process is PID 1, to which every orphan
// in a container falls. There it runs the program again as a child, passes
// signals on, reaps orphans, and returns the child's exit code. Reaping in the
// program itself would steal the exit status of children that it waits for.
func ServeAsInit() (code int, wasInit bool) {
	if os.Getpid() != 1 {
		return 0, false
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2)
	defer signal.Stop(signals)

	child, err := startAgain()
	if err != nil {
		fmt.Fprintln(os.Stderr, "rulith: cannot start below PID 1:", err)
		return 1, true
	}
	go func() {
		for s := range signals {
			_ = child.Signal(s)
		}
	}()
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid == child.Pid {
			return exitOf(status).Code, true
		}
	}
}

func startAgain() (*os.Process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// In a group of its own, the child gets a terminal's Ctrl-C once, not twice.
	_, noTerminal := unix.IoctlGetInt(0, unix.TIOCGPGRP)
	return os.StartProcess(program, os.Args, &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Foreground: noTerminal == nil},
	})
}
