//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Shell runs programs in the box as one account. By default it has no login
// session and no XDG_RUNTIME_DIR, as after `sudo -u`.
type Shell struct {
	Name, Home string

	box   *Box
	env   []string
	umask string
	login bool
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Output is all that the program printed.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Line is stdout without the space around it.
func (r Result) Line() string { return strings.TrimSpace(r.Stdout) }

// Root is the administrator's shell.
func (b *Box) Root() Shell { return Shell{Name: "root", Home: "/root", box: b, umask: "022"} }

// AddUser makes an ordinary account that does not linger.
func (b *Box) AddUser(name, home string) Shell {
	b.t.Helper()
	b.Root().Must("useradd", "--no-log-init", "--user-group", "--create-home", "--shell=/bin/bash", "--home-dir", home, name)
	return Shell{Name: name, Home: home, box: b, umask: "022"}
}

// With adds NAME=VALUE pairs to the environment.
func (s Shell) With(env ...string) Shell {
	s.env = slices.Concat(s.env, env)
	return s
}

// Umask sets the umask, in octal.
func (s Shell) Umask(mask string) Shell {
	s.umask = mask
	return s
}

// LoggedIn gives each program a login session, which ends with it.
func (s Shell) LoggedIn() Shell {
	s.login = true
	return s
}

// Run runs a program in the account's home folder.
func (s Shell) Run(args ...string) Result {
	s.box.t.Helper()
	result, err := s.try(args...)
	s.box.must(err)
	return result
}

// Exits is Run for a program that must end with that code.
func (s Shell) Exits(code int, args ...string) Result {
	s.box.t.Helper()
	result := s.Run(args...)
	if result.Code != code {
		s.box.t.Fatalf("%s ran %q: exit code %d, want %d\n%s", s.Name, args, result.Code, code, result.Output())
	}
	return result
}

// Must returns the trimmed stdout of a program that must succeed.
func (s Shell) Must(args ...string) string {
	s.box.t.Helper()
	return s.Exits(0, args...).Line()
}

func (s Shell) try(args ...string) (Result, error) {
	leader := s.box.leader()
	if leader == 0 {
		return Result{}, errors.New("the box is not running")
	}
	// logind and polkit place a caller by its cgroup, so that must be one of the box's.
	cgroup := filepath.Join(s.box.cgroup, "payload", "shell")
	if err := os.Mkdir(cgroup, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return Result{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "nsenter", slices.Concat([]string{"--all", "--target", strconv.Itoa(leader)}, s.become(), s.env, args)...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = 10 * time.Second
	if err := startIn(cgroup, cmd); err != nil {
		return Result{}, err
	}
	err := cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil {
		return Result{}, fmt.Errorf("%q: %w\n%s%s", args, errors.Join(err, ctx.Err()), &stdout, &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}, nil
}

// become is the start of a command line that ends in env, run as the account.
func (s Shell) become() []string {
	const path = "PATH=/usr/local/bin:/usr/bin:/usr/sbin"
	script := "cd && umask " + s.umask + ` && exec env "$@"`
	if s.login {
		return []string{"/usr/bin/env", "-i", path, "runuser", "--login", "--shell=/bin/sh", "--command", script, "--", s.Name, "sh"}
	}
	return []string{
		"/usr/bin/env", "-i", path, "HOME=" + s.Home, "USER=" + s.Name, "LANG=C.UTF-8",
		"setpriv", "--reuid", s.Name, "--regid", s.Name, "--init-groups", "sh", "-c", script, "sh",
	}
}
