//go:build unix

package osservice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/atomicfile"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/printable"
)

// Exit codes of launchctl.
const (
	noSuchDomain  = 112
	noSuchService = 113
	domainUnfit   = 125 // the gui domain of an account that is not logged in at the screen
)

// launchd runs the service as a launchd job. The job is loaded only while it
// should run: that is the one way to stop a job that is kept alive, and it
// makes every start read the file anew and count its crashes from zero.
type launchd struct {
	Spec
	file      string
	uid       int
	ownHome   string // by the directory service, not by HOME
	launchctl func(ctx context.Context, args ...string) (output string, exitCode int, err error)
	age       func(pid int) time.Duration
}

// domains is where the job may be loaded, the best first.
func (d launchd) domains() []string {
	if d.System {
		return []string{"system"}
	}
	return []string{"gui/" + strconv.Itoa(d.uid), "user/" + strconv.Itoa(d.uid)}
}

func jobIn(domain string) string { return domain + "/" + launchdLabel }

// connect finds the domain to start the job in, and makes sure that it is the one that d is meant for.
func (d launchd) connect(ctx context.Context) (domain string, err error) {
	if !d.System && !sameFolder(d.ownHome, d.UserHome) {
		return "", fmt.Errorf("%w for %s: this account's launchd serves %s", ErrNoManager, d.UserHome, d.ownHome)
	}
	for _, domain := range d.domains() {
		if _, err = d.do(ctx, "print", domain); err == nil {
			return domain, nil
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", fmt.Errorf("%w: %w", ErrNoManager, err)
}

func (d launchd) conflict() error {
	if plist, _ := os.ReadFile(d.file); len(plist) == 0 || d.ownsPlist(string(plist)) {
		return nil
	}
	return fault.New(fault.Failed, "%s exists, and does not belong to this install", d.file).
		Hint("uninstall what it starts, or move %s away, or install with --no-service", printable.Word(d.file))
}

// written also minds the mode, because launchd ignores a file that others can change.
func (d launchd) written() bool {
	want, err := d.plist()
	have, _ := os.ReadFile(d.file)
	info, statErr := os.Lstat(d.file)
	return err == nil && statErr == nil && info.Mode() == 0o644 && string(have) == want
}

func (d launchd) current(ctx context.Context) bool {
	domain, err := d.connect(ctx)
	return err == nil && d.written() && !d.disabled(ctx, domain)
}

func (d launchd) install(ctx context.Context) (changed bool, err error) {
	plist, err := d.plist()
	if err != nil {
		return false, err
	}
	domain, err := d.connect(ctx)
	if err != nil {
		return false, err
	}
	if changed = !d.written(); changed {
		if err := makeFolders(filepath.Dir(d.file)); err != nil {
			return false, fmt.Errorf("cannot make the service's folder: %w", err)
		}
		if err := atomicfile.Write(d.file, []byte(plist), 0o644); err != nil {
			return false, fmt.Errorf("cannot write the service's definition: %w", err)
		}
	}
	enabled, err := d.enable(ctx, domain)
	return changed || enabled, err
}

func (d launchd) disabled(ctx context.Context, domain string) bool {
	output, _ := d.do(ctx, "print-disabled", domain)
	return listsAsDisabled(output)
}

// enable acts only if it must: launchd keeps a record of it that nothing can remove.
func (d launchd) enable(ctx context.Context, domain string) (changed bool, err error) {
	if !d.disabled(ctx, domain) {
		return false, nil
	}
	_, err = d.do(ctx, "enable", jobIn(domain))
	return true, err
}

func (d launchd) remove(ctx context.Context) error {
	if err := d.stop(ctx); err != nil && !errors.Is(err, ErrNoManager) {
		return err
	}
	return removeFile(d.file)
}

func (d launchd) defined() bool {
	plist, _ := os.ReadFile(d.file)
	return strings.Contains(string(plist), launchdLabel)
}

func (d launchd) startable(ctx context.Context) (domain string, err error) {
	if domain, err = d.connect(ctx); err == nil && !d.defined() {
		err = fault.New(fault.Absent, "the service's definition %s is missing or damaged", d.file).
			Hint("run `rulith install` again to repair it")
	}
	return domain, err
}

func (d launchd) start(ctx context.Context) error {
	domain, err := d.startable(ctx)
	if err != nil {
		return err
	}
	if state, err := d.state(ctx); err != nil || state.Phase == Running {
		return err
	}
	if err := d.stop(ctx); err != nil {
		return err
	}
	if _, err := d.enable(ctx, domain); err != nil {
		return err
	}
	if _, err := d.do(ctx, "bootstrap", domain, d.file); err != nil {
		// launchctl fails alike for a job that another caller has just loaded.
		if _, loaded, _ := d.job(ctx, domain); !loaded {
			return fault.From(err).Hint("allow rulith in System Settings > General > Login Items, or run `rulith install` again")
		}
	}
	// launchd may put off a RunAtLoad job. This leaves one that runs alone.
	_, err = d.do(ctx, "kickstart", jobIn(domain))
	return err
}

// stop looks in every domain: a job started over ssh outlasts a login at the screen.
func (d launchd) stop(ctx context.Context) error {
	if _, err := d.connect(ctx); err != nil {
		return err
	}
	for _, domain := range d.domains() {
		if err := d.bootOut(ctx, domain); err != nil {
			return err
		}
	}
	return nil
}

// bootOut waits until the job is gone. launchctl does not, and until then it cannot be loaded again.
func (d launchd) bootOut(ctx context.Context, domain string) error {
	const (
		inProgress = 36
		patience   = 75 * time.Second // launchd kills the job after ExitTimeOut
	)
	if _, loaded, err := d.job(ctx, domain); !loaded {
		return err
	}
	output, code, err := d.launchctl(ctx, "bootout", jobIn(domain))
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		state, loaded, err := d.job(ctx, domain)
		if !loaded {
			return err
		}
		if code != 0 && code != inProgress && state.Phase != Stopping {
			return launchctlFailure(output, code, "bootout", jobIn(domain))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return fault.New(fault.Failed, "launchd has not ended the service").Hint("run `launchctl print %s` to see why", jobIn(domain))
}

func (d launchd) state(ctx context.Context) (State, error) {
	best, err := d.connect(ctx)
	if err != nil {
		return State{}, err
	}
	state := State{Phase: Missing}
	if d.defined() {
		state.Phase = Stopped
	}
	for _, domain := range d.domains() {
		job, loaded, err := d.job(ctx, domain)
		if err != nil {
			return State{}, err
		}
		if loaded && (job.Phase == Running || state.Phase == Missing || state.Phase == Stopped) {
			state = job
		}
	}
	state.Enabled = d.defined() && !d.disabled(ctx, best)
	return state, nil
}

func (d launchd) job(ctx context.Context, domain string) (state State, loaded bool, err error) {
	output, code, err := d.launchctl(ctx, "print", jobIn(domain))
	switch {
	case err != nil || code == noSuchService || code == noSuchDomain || code == domainUnfit:
		return State{}, false, err
	case code != 0:
		return State{}, false, launchctlFailure(output, code, "print", jobIn(domain))
	}
	return parseJob(output, d.age), true, nil
}

func (d launchd) do(ctx context.Context, args ...string) (string, error) {
	output, code, err := d.launchctl(ctx, args...)
	if err == nil && code != 0 {
		err = launchctlFailure(output, code, args...)
	}
	return output, err
}

func launchctlFailure(output string, code int, args ...string) error {
	complaint, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	return fmt.Errorf("`launchctl %s` failed with exit code %d: %s", strings.Join(args, " "), code, complaint)
}
