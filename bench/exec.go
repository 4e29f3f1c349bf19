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

// execCase is the cost of isolating a command that does nothing, in a small project and a large one.
func execCase(l *lab) ([]row, error) {
	codex, srt, err := l.sandboxPeers()
	if err != nil {
		return nil, err
	}
	if err := writeTree(l.path("large-project"), projectFiles, projectFiles*200); err != nil {
		return nil, err
	}
	if err := l.shell(freshHome + "; mkdir roles empty-project; cd roles; " + addRoles + `; cd ..
		rulith release pack roles --version 1.0.0 --key key.key --out roles.tar.gz
		rulith install roles.tar.gz --key key.pub --no-service --yes
		mv large-project/node_modules large-project/src
		for project in empty-project large-project; do
			git init -q $project; git -C $project add .; rulith project open $project
		done; sync`); err != nil {
		return nil, err
	}
	var rows []row
	for _, project := range [][2]string{{"empty-project", "an empty project"}, {"large-project", "50,000 files"}} {
		dir, work := l.path(project[0]), "`exec -- true`, "+project[1]
		m, err := race(l.runs*5,
			l.offline(dir, l.path("bin/rulith"), "exec", "--", "true"),
			l.offline(dir, codex, "sandbox", "--", "true"),
			l.offline(dir, srt, "true"))
		if err != nil {
			return nil, err
		}
		rows = append(rows, speedRow(work, m[0], "`codex sandbox`", m[1], 0.5), speedRow(work, m[0], "`srt`", m[2], 0.1))
	}
	return rows, nil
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
		return "", "", fmt.Errorf("%s holds %d native codex programs, not one; delete it", dir, len(native))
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
			return sample{}, fmt.Errorf("no network namespace: %w; run this case as root, or under `unshare --map-root-user`", err)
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
