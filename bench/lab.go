//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rulith-dev/rulith/internal/removal"
)

// lab is the folder that cases run in, with a freshly built rulith on its PATH.
type lab struct {
	ctx                    context.Context
	runs, files, megabytes int

	dir    string
	packed bool
	// account, if set, runs every command in root's place.
	account *syscall.Credential
}

func (l *lab) open() (err error) {
	// Not /tmp, which is often in memory, where a sync costs nothing.
	if l.dir, err = os.MkdirTemp("/var/tmp", "rulith-bench-"); err != nil {
		return err
	}
	// Stripped, as a release is: install copies the program.
	build := exec.CommandContext(l.ctx, "go", "build", "-ldflags=-s -w", "-o", l.path("bin/rulith"), "github.com/rulith-dev/rulith/cmd/rulith")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return l.shell("mkdir home tmp; rulith release keygen --out key")
}

// annex is a lab within this one, with the same program and keys and a home of its own.
func (l *lab) annex(name string) (*lab, error) {
	inner := *l
	inner.dir, inner.packed = l.path(name), false
	return &inner, l.shell("mkdir -p " + name + "/home " + name + "/tmp; cp key.* " + name + "; ln -s ../bin " + name)
}

// dropRoot hands an annex to an account with no rights.
func (l *lab) dropRoot() error {
	const nobody = 65534
	err := l.shell(fmt.Sprintf("chmod 755 ..; chown -R %d:%[1]d .", nobody))
	l.account = &syscall.Credential{Uid: nobody, Gid: nobody}
	return err
}

func (l *lab) close() {
	if l.dir == "" {
		return
	}
	if err := removal.Tree(l.dir); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) command(program string, args ...string) (*exec.Cmd, error) {
	return l.commandIn(l.dir, program, args...)
}

// prepare is a command with the lab's environment, not yet started.
func (l *lab) prepare(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, program, args...)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: l.account}
	for name, value := range l.variables() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (l *lab) variables() map[string]string {
	return map[string]string{
		"PATH": l.path("bin") + ":" + os.Getenv("PATH"),
		"HOME": l.path("home"), "TMPDIR": l.path("tmp"), "RULITH_SYSTEM": l.path("system"), "COSIGN_PASSWORD": "",
	}
}

func (l *lab) commandIn(dir, program string, args ...string) (*exec.Cmd, error) {
	cmd := l.prepare(dir, program, args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return cmd, nil
}

func (l *lab) shell(script string) error {
	_, err := l.command("sh", "-ec", script)
	return err
}

// timed is a contender that runs setup off the clock, if there is one, and then a program.
func (l *lab) timed(setup, program string, args ...string) contender {
	return func() (sample, error) {
		if err := l.shell(setup); err != nil {
			return sample{}, err
		}
		start := time.Now()
		cmd, err := l.command(program, args...)
		if err != nil {
			return sample{}, err
		}
		return sample{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
	}
}

// peakMiB is the most memory that script's one program holds. GNU time starts
// it, because a child of this process would inherit this process's own peak.
func (l *lab) peakMiB(setup, script string) (float64, error) {
	if err := l.shell(setup + "\ncommand time -f %M -o peak " + script); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(l.path("peak"))
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	return kib / 1024, err
}

// fromNpm installs peers into the lab, and returns that folder.
func (l *lab) fromNpm(packages ...string) (string, error) {
	dir := l.path("peers")
	args := []string{"install", "--prefix", dir, "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"}
	npm := exec.CommandContext(l.ctx, "npm", append(args, packages...)...)
	if out, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", npm, err, out)
	}
	return dir, nil
}
