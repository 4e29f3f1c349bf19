//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	codexPackage = "@openai/codex@0.177.3"
	srtPackage   = "@anthropic-ai/sandbox-runtime@0.0.84"
	projectFiles = 50000
)

// execCase is the cost of isolating a command that does nothing, in a small
// project and a large one. Root's sandbox hides more, so it has rows of its own.
func execCase(l *lab) ([]row, error) {
	codex, srt, err := l.sandboxPeers()
	if err != nil {
		return nil, err
	}
	user, err := l.annex("ordinary")
	if err == nil {
		err = writeTree(user.path("large-project"), projectFiles, projectFiles*200)
	}
	if err == nil {
		err = user.dropRoot()
	}
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, c := range []struct {
		lab           *lab
		project, name string
	}{
		{user, "empty-project", "an empty project"},
		{user, "large-project", "50,000 files"},
		{l, "empty-project", "an empty project, as root"},
	} {
		if err := c.lab.shell(freshHome + "; rulith install --no-service --yes; p=" + c.project + `
			git init -q $p; [ ! -d $p/node_modules ] || mv $p/node_modules $p/src; git -C $p add .; rulith project open $p; sync`); err != nil {
			return nil, err
		}
		dir, work := c.lab.path(c.project), "`exec -- true`, "+c.name
		m, err := race(l.runs*5,
			c.lab.offline(dir, l.path("bin/rulith"), "exec", "--", "true"),
			c.lab.offline(dir, codex, "sandbox", "--", "true"),
			c.lab.offline(dir, srt, "true"))
		if err != nil {
			return nil, err
		}
		rows = append(rows, speedRow(work, m[0], "`srt`", m[2], 0.1), speedRow(work, m[0], "`codex sandbox`", m[1], 0.5))
		if i == 0 {
			parts, err := c.lab.execParts(dir, codex)
			if err != nil {
				return nil, err
			}
			rows = append(rows, parts...)
		}
	}
	return rows, nil
}

// execParts is the three programs that an exec in dir starts, each alone.
func (l *lab) execParts(dir, codex string) ([]row, error) {
	bwrap, err := l.bwrapOfCommand(dir)
	if err != nil {
		return nil, err
	}
	m, err := race(l.runs*5, l.offline(dir, codex, "sandbox", "--", "true"),
		l.offline(dir, l.path("bin/rulith"), "--version"), l.bwrapAlone(bwrap), l.firstProcess())
	if err != nil {
		return nil, err
	}
	return []row{
		shareRow("… only starting the program", m[1], "the same", m[0]),
		shareRow("… only bwrap", m[2], "the same", m[0]),
		shareRow("… only starting the sandbox's first process", m[3], "the same", m[0]),
	}, nil
}

// sandboxPeers gives codex as the native binary,
// without the Node script that npm puts before it.
func (l *lab) sandboxPeers() (codex, srt string, err error) {
	for _, name := range []string{"npm", "git", "bwrap", "socat", "rg"} {
		if _, err := exec.LookPath(name); err != nil {
			return "", "", fmt.Errorf("%w; on Debian, install npm, git, bubblewrap, socat and ripgrep", err)
		}
	}
	dir, err := l.fromNpm(codexPackage, srtPackage)
	if err != nil {
		return "", "", err
	}
	native, _ := filepath.Glob(filepath.Join(dir, "node_modules/@openai/codex-linux-*/vendor/*/bin/codex"))
	if len(native) != 1 {
		return "", "", fmt.Errorf("%s holds %d native codex programs, not one", dir, len(native))
	}
	return native[0], filepath.Join(dir, "node_modules/.bin/srt"), nil
}

// offline is a contender that runs in dir with no network, so that
// no peer calls home. The namespace is made off the clock, and alike for all.
func (l *lab) offline(dir, program string, args ...string) contender {
	measure := func() (sample, error) {
		// Never unlocked: the thread goes with its goroutine, and the namespace with it.
		runtime.LockOSThread()
		if err := syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
			return sample{}, fmt.Errorf("no network namespace: %w; run this case as root", err)
		}
		start := time.Now()
		cmd, err := l.commandIn(dir, program, args...)
		if err != nil {
			return sample{}, err
		}
		return sample{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
	}
	return func() (s sample, err error) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			s, err = measure()
		}()
		<-done
		return s, err
	}
}
