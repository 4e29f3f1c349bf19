//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/proctree/keeper"
	"github.com/rulith-dev/rulith/runtime/sandbox"
	"github.com/rulith-dev/rulith/runtime/sandbox/inside"
)

// firstProcess starts rulith as bwrap does. With no owner to send it a plan, it exits at once.
func (l *lab) firstProcess() contender {
	return func() (sample, error) {
		cmd := l.prepare(l.dir, l.path("bin/rulith"))
		cmd.Env = []string{keeper.Variable + "=" + inside.Name}
		return afterPause(func() error {
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != int(fault.Refused) {
				return errors.Join(errors.New("the first process did not refuse"), err)
			}
			return nil
		})
	}
}

// bwrapOfCommand is the command line of the bwrap that holds a real command in dir.
func (l *lab) bwrapOfCommand(dir string) ([]string, error) {
	held := l.prepare(dir, l.path("bin/rulith"), "exec", "--", "sh", "-c", "echo; cat")
	input, inputErr := held.StdinPipe()
	output, outputErr := held.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, held.Start()); err != nil {
		return nil, err
	}
	defer func() {
		_ = input.Close()
		_ = held.Wait()
	}()
	if _, err := output.Read(make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("%s did not run: %w", held, err)
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range processes {
		text, _ := os.ReadFile(name)
		if args := strings.Split(string(text), "\x00"); slices.Contains(args, "--as-pid-1") && slices.Contains(args, dir) {
			return args[:slices.Index(args, "--")], nil
		}
	}
	return nil, fmt.Errorf("no bwrap was found that mounts %s", dir)
}

// bwrapAlone runs `sh -c true` with that command line, and so with the same system call filter.
func (l *lab) bwrapAlone(line []string) contender {
	return func() (sample, error) {
		cmd := l.prepare(l.dir, line[0], slices.Concat(line[1:], []string{"--", "/bin/sh", "-c", "true"})...)
		defer func() {
			for _, f := range cmd.ExtraFiles {
				_ = f.Close()
			}
		}()
		if err := l.supplyDescriptors(cmd); err != nil {
			return sample{}, err
		}
		s, err := afterPause(cmd.Run)
		if err != nil {
			return s, fmt.Errorf("%s: %w", cmd, err)
		}
		return s, nil
	}
}

// supplyDescriptors opens what bwrap's options name by number.
func (l *lab) supplyDescriptors(bwrap *exec.Cmd) error {
	filter, err := sandbox.SeccompFilter(runtime.GOARCH)
	if err != nil {
		return err
	}
	if err := os.WriteFile(l.path("seccomp"), filter, 0o600); err != nil {
		return err
	}
	files := map[string]string{"--seccomp": l.path("seccomp"), "--info-fd": os.DevNull, "--ro-bind-data": os.DevNull}
	for i, option := range bwrap.Args {
		name, takesOne := files[option]
		if !takesOne {
			continue
		}
		f, err := os.OpenFile(name, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		bwrap.ExtraFiles = append(bwrap.ExtraFiles, f)
		bwrap.Args[i+1] = strconv.Itoa(syscall.Stderr + len(bwrap.ExtraFiles))
	}
	return nil
}
