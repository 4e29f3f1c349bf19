//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	pm2Package = "pm2@6.0.8"
	// calm is how long the supervisors get to come to rest.
	calm = 5 * time.Second

	// The child leaves its pid in the file that PID_FILE names.
	child = `import fs from "node:fs"
fs.writeFileSync(process.env.PID_FILE, String(process.pid))
process.send?.({protocol: "rulith-local-event", event: {type: "up"}})
setInterval(() => {}, 1e9)
`
)

// supervisorCase has Rulith, pm2 and supervisord each keep one small Node child.
func supervisorCase(l *lab) ([]row, error) {
	if err := l.unpackSupervisord(); err != nil {
		return nil, err
	}
	peers, err := l.fromNpm(pm2Package)
	if err != nil {
		return nil, err
	}
	pm2, rulith := filepath.Join(peers, "node_modules/.bin/pm2"), l.path("bin/rulith")
	if err := errors.Join(os.WriteFile(l.path("child.mjs"), []byte(child), 0o644), l.shell(freshHome+`
		mkdir -p small/worker; cp child.mjs small/worker/rulith-worker.mjs
		rulith release pack small --version 1.0.0 --key key.key --out small.tar.gz
		rulith install small.tar.gz --key key.pub --no-service
		rulith config set worker.env.PID_FILE "$PWD/rulith.pid"
		printf '[supervisord]\nnodaemon=true\n[program:child]\ncommand=node child.mjs\nenvironment=PID_FILE=other.pid\n' >supervisord.conf`)); err != nil {
		return nil, err
	}
	// The peers get no network, so that none calls home.
	daemons := []*exec.Cmd{
		l.prepare(l.dir, rulith, "start"),
		l.prepare(l.dir, "unshare", "--net", "env", "PYTHONPATH=debian/usr/lib/python3/dist-packages", "debian/usr/bin/supervisord", "-c", "supervisord.conf"),
		l.prepare(l.dir, "unshare", "--net", "env", "PID_FILE=pm2.pid", pm2, "start", "--no-daemon", "--silent", "child.mjs"),
	}
	for _, daemon := range daemons {
		if err := daemon.Start(); err != nil {
			return nil, err
		}
		defer func() {
			_ = daemon.Process.Signal(os.Interrupt)
			_ = daemon.Wait()
		}()
	}

	time.Sleep(calm)
	status, err := race(l.runs*3, l.offline(l.dir, rulith, "status"), l.offline(l.dir, pm2, "jlist"))
	if err != nil {
		return nil, err
	}
	// Both hold back a child that crashes again and again. New settings, or a second's run, end the streak.
	restart, err := race(l.runs*2,
		l.revival("rulith config set worker.env.RUN $$; rulith service start; sleep 1.5", "rulith.pid", "rulith-worker.mjs"),
		l.revival("sleep 1.5", "pm2.pid", "ProcessContainerFork"))
	if err != nil {
		return nil, err
	}
	// Only now, so that it counts all that this work has brought into memory.
	time.Sleep(calm)
	ours, theirs := residentMiB(daemons[0].Process.Pid), residentMiB(daemons[1].Process.Pid)
	return []row{
		speedRow("Killed Node child started again", restart[0], "pm2", restart[1], 1),
		speedRow("`status`", status[0], "`pm2 jlist`", status[1], 0.1),
		{"Idle supervisor, RSS", fmt.Sprintf("%.1f MiB", ours), "supervisord", fmt.Sprintf("%.1f MiB", theirs),
			fmt.Sprintf("%.2f×", ours/theirs), "≤ 0.7×", ours > 0 && ours/theirs <= 0.7},
	}, nil
}

// unpackSupervisord does not install Debian's package, which would leave a service running as root.
// It compiles the modules as an install does, or the peer's RSS would include that work.
func (l *lab) unpackSupervisord() error {
	unpack := exec.CommandContext(l.ctx, "sh", "-ec", `apt-get -qq download supervisor
		dpkg-deb --extract supervisor_*.deb debian
		/usr/bin/python3 -m compileall -q debian/usr/lib`)
	unpack.Dir = l.dir
	if out, err := unpack.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot unpack Debian's supervisord (try `apt-get update`): %w\n%s", err, out)
	}
	return nil
}

// number is the one in a file, or 0.
func number(path string) int {
	text, _ := os.ReadFile(path)
	n, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return n
}

func residentMiB(pid int) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, resident float64
	_, _ = fmt.Sscan(string(text), &size, &resident)
	return resident * float64(os.Getpagesize()) / (1 << 20)
}

// revival is the time from a kill until a new process has that mark in its command line.
func (l *lab) revival(setup, pidFile, mark string) contender {
	const lastPID = "/proc/sys/kernel/ns_last_pid"
	return func() (sample, error) {
		if err := l.shell(setup); err != nil {
			return sample{}, err
		}
		pid, before := number(l.path(pidFile)), number(lastPID)
		if pid <= 1 {
			return sample{}, fmt.Errorf("no child has written %s", pidFile)
		}
		start := time.Now()
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			return sample{}, err
		}
		for time.Since(start) < calm {
			for newer := number(lastPID); newer > before; newer-- {
				if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", newer)); strings.Contains(string(line), mark) {
					return sample{wall: time.Since(start)}, nil
				}
			}
			time.Sleep(200 * time.Microsecond)
		}
		return sample{}, fmt.Errorf("the child of %s did not come back", pidFile)
	}
}
