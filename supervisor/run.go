// Package supervisor runs each Agent's two roles, and keeps them running.
//
// It promises that every start of a role, restarts included, follows a check of
// the release's signature and bytes and of the credential folders; that a role
// gets only its own credentials; that no process outlives its role or the
// supervisor; and that whatever is not running says why. While nothing happens
// it does nothing: there is no polling.
package supervisor

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/localsock"
	"github.com/rulith-dev/rulith/internal/logfile"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/runtime/running"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// Options says what to supervise.
type Options struct {
	Layout folders.Layout
	// Roles, if given, takes the place of `roles` in every Agent's settings.
	Roles []string
	// Env is the supervisor's own environment, as from os.Environ.
	Env []string
	// Console, if given, gets a copy of the log.
	Console io.Writer
	// Announce, if given, is told the page's address, which holds its key.
	Announce func(address string)
	// Hurry, once closed, ends all draining: a role that is told to stop is killed.
	Hurry <-chan struct{}
}

// ParseRoles reads the value of --role. An empty one leaves the choice to the settings.
func ParseRoles(value string) ([]string, error) {
	switch value {
	case "":
		return nil, nil
	case "agent", "worker", "agent+worker", "worker+agent":
		return strings.Split(value, "+"), nil
	}
	return nil, fault.New(fault.Usage, "there is no role %q", value).Hint("use --role agent, worker or agent+worker")
}

// Run supervises until ctx ends or the control channel says stop, and returns
// once every role has drained. An error is the reason why it refused to start.
func Run(ctx context.Context, o Options) error {
	return run(ctx, o, usualPace())
}

func run(ctx context.Context, o Options, p pace) (err error) {
	l := o.Layout
	if err := checkAccount(l); err != nil {
		return err
	}
	mended, unprotected := protect.Repair(l.CredentialRoots())
	claim, err := claimHome(ctx, l, unprotected)
	if err != nil {
		return err
	}
	defer func() { claim.Release(err) }()

	s := newSupervisor(ctx, o, p)
	defer s.stop()
	if s.log, err = logfile.Open(l.Logs(), LogName, s.secrets); err != nil {
		return fault.New(fault.Failed, "cannot open the log: %w", err)
	}
	defer s.log.Close()
	if o.Console != nil {
		s.log.Mirror(o.Console)
	}
	s.sayTightened(mended)

	verified, err := s.startChecks()
	if s.ctx.Err() != nil {
		return nil // being told to stop is no failure, whatever it interrupted
	}
	if err == nil {
		err = s.supervise(verified)
	}
	if err != nil {
		s.say("cannot start: %s", fault.From(err).Cause())
	}
	return err
}

// checkAccount keeps root from running another account's roles, which would
// hand that account root's rights and leave root's files in its folders.
func checkAccount(l folders.Layout) error {
	if os.Geteuid() != 0 {
		return nil
	}
	foreign := belongsToAnother(l.Home)
	if l.IsSystem && !foreign {
		record, err := installed.Load(l)
		foreign = err == nil && record.Account != nil && record.Account.UID != 0
	}
	if foreign {
		return fault.New(fault.Unprotected, "%s belongs to another account, and its roles must not run as root", l.Home).
			Hint("run `rulith start` as that account, or `rulith service start`")
	}
	return nil
}

// claimHome makes this process the home's one supervisor, unless there is
// nothing to supervise or the home is unprotected.
func claimHome(ctx context.Context, l folders.Layout, unprotected error) (*control.Claim, error) {
	if unprotected != nil {
		// Leave the reason for `status`, if the folder that holds it is safe to write.
		if protect.MakeDir(l.Run()) == nil && protect.Check([]string{l.Run()}) == nil {
			if claim, err := control.Take(ctx, l); err == nil {
				claim.Release(unprotected)
			}
		}
		return nil, unprotected
	}
	// Where nothing is installed, nothing is left behind.
	if _, err := installed.Load(l); fault.CodeOf(err) == fault.Absent {
		return nil, err
	}
	for _, dir := range []string{l.Run(), l.Logs()} {
		if err := protect.MakeDir(dir); err != nil {
			return nil, err
		}
	}
	return control.Take(ctx, l)
}

// startChecks refuses a bad release or broken default settings. A sandbox that
// does not work is only noted: the roles can run, and refuse commands.
func (s *supervisor) startChecks() (*release.Verified, error) {
	record, err := installed.Load(s.Layout)
	if err != nil {
		return nil, err
	}
	s.record, s.release = record, control.Recorded(s.Layout, record)
	verified, err := s.verify(record)
	if err != nil {
		return nil, err
	}
	if _, err := settings.Load(s.Layout.Settings(folders.DefaultAgent)); err != nil {
		return nil, err
	}
	s.say("release %s verified, %s", s.release.Version, s.release.Signer)
	s.testSandbox()
	return verified, nil
}

func (s *supervisor) supervise(verified *release.Verified) error {
	listener, err := localsock.Listen(s.Layout.ControlSocket())
	if err != nil {
		return fault.New(fault.Failed, "cannot open the control channel: %w", err)
	}
	s.started = time.Now()
	s.say("started, pid %d", os.Getpid())
	s.sayTidied(running.Tidy(s.Layout))
	s.watcher = s.watchSettings()
	_ = s.reload(verified) // status and the log have its trouble

	defer s.servePage()()
	served := make(chan struct{})
	go func() {
		defer close(served)
		control.Serve(listener, s.handlers())
	}()

	<-s.ctx.Done()
	s.say("stopping")
	s.drain()
	listener.Close()
	<-served
	s.say("stopped")
	return nil
}
