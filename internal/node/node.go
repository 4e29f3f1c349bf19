// Package node finds the Node program that runs a release's scripts. That
// program holds the credentials, so it is recorded by its real path, and one
// that lies where commands can write is never run, not even for its version.
package node

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/grant"
)

const hint = "install Node from https://nodejs.org, or name one with `rulith install --node PATH`"

// Search says which Node is wanted.
type Search struct {
	Named    string // the user's choice: this one or none
	Recorded string // an earlier choice, which stands while it still fits
	Requires string // a semver range; "" is any version
	Optional bool   // finding none is no error, unless one is Named
}

// Find returns the real path of the first Node that fits: the named one, the
// recorded one, one on the PATH, or the newest that a version manager keeps.
func Find(ctx context.Context, l folders.Layout, s Search, getenv func(string) string) (string, error) {
	if s.Named != "" {
		path, err := exec.LookPath(s.Named)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil {
			return "", fault.New(fault.Usage, "--node %s is not a program: %w", s.Named, errors.Unwrap(err)).Hint(hint)
		}
		return try(ctx, l, path, s.Requires)
	}
	failure := fault.New(fault.Failed, "this release needs %s, and none was found", strings.TrimSpace("Node "+s.Requires))
	for _, path := range candidates(l, s.Recorded, getenv) {
		found, err := try(ctx, l, path, s.Requires)
		if err == nil {
			return found, nil
		}
		if !slices.Contains(failure.Details, err.Error()) {
			failure = failure.Detail(err.Error())
		}
	}
	if s.Optional {
		return "", nil
	}
	return "", failure.Hint(hint)
}

func try(ctx context.Context, l folders.Layout, path, requires string) (string, error) {
	if err := checkPlace(l, path); err != nil {
		return "", err
	}
	program := folders.Real(path)
	// A shim picks its Node by folder and environment, which a service does not share.
	// On Windows one looks like Node itself, and a junction in its path may last for one shell only.
	if runtime.GOOS == "windows" || isShim(program) {
		if behind, err := ask(ctx, l, path, "-p", "fs.realpathSync(process.execPath)"); err == nil && filepath.IsAbs(behind) {
			program = folders.Real(behind)
		}
	}
	_, err := Check(ctx, l, program, requires)
	return program, err
}

// Check says whether the Node at path may be run, runs, and has a version in the range requires.
func Check(ctx context.Context, l folders.Layout, path, requires string) (version string, err error) {
	if err := checkPlace(l, path); err != nil {
		return "", err
	}
	answer, err := ask(ctx, l, path, "--version")
	if err != nil {
		return "", fault.New(fault.Failed, "Node at %s does not run: %w", path, err).Hint(hint)
	}
	got, err := semver.StrictNewVersion(strings.TrimPrefix(answer, "v"))
	if err != nil || !strings.HasPrefix(answer, "v") {
		return "", fault.New(fault.Failed, "%s is not Node: it gives its version as %.40q", path, answer).Hint(hint)
	}
	if requires == "" {
		return got.String(), nil
	}
	wanted, err := semver.NewConstraint(requires)
	if err != nil {
		return "", fault.New(fault.Unverified, "the release requires Node %q, which is not a version range", requires).
			Hint("ask the publisher for a corrected release")
	}
	// A range leaves out nightly builds unless it names one.
	if !wanted.Check(semver.New(got.Major(), got.Minor(), got.Patch(), "", "")) {
		return "", fault.New(fault.Failed, "%s is Node %s, and the release needs %s", path, got, requires).Hint(hint)
	}
	return got.String(), nil
}

func checkPlace(l folders.Layout, path string) error {
	if where := grant.WritableThrough(l, path); where != "" {
		return fault.New(fault.Unprotected, "Node at %s lies in %s, which commands can write", path, where).Hint(hint)
	}
	return nil
}

// Shims are scripts (asdf, nodenv), or links to the manager itself (Volta, mise, snap).
func isShim(program string) bool {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
	if name != "node" && name != "nodejs" || filepath.Base(filepath.Dir(program)) == "shims" {
		return true
	}
	f, err := os.Open(program)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 2))
	return string(start) == "#!"
}

func ask(ctx context.Context, l folders.Layout, path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	if info, err := os.Stat(l.User); err == nil && info.IsDir() {
		// The current folder may be a project, whose files would steer a shim.
		cmd.Dir = l.User
	}
	cmd.Env = append(cmd.Environ(), "NODE_OPTIONS=")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
