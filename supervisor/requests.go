package supervisor

import (
	"context"

	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/page"
)

func (s *supervisor) handlers() map[control.Operation]control.Handler {
	return map[control.Operation]control.Handler{
		control.OpStatus:  s.thenStatus(func() error { return nil }),
		control.OpReload:  s.thenStatus(s.reloadOnRequest),
		control.OpStop:    s.thenStatus(func() error { s.stop(); return nil }),
		control.OpSignOut: s.signOut,
		control.OpWatch:   s.streamStatus,

		control.OpPageAddress:    s.sendAddress((*page.Server).Address),
		control.OpPageInvitation: s.sendAddress((*page.Server).Invitation),
		control.OpAwaitCommands:  s.awaitCommands,
	}
}

func (s *supervisor) thenStatus(act func() error) control.Handler {
	return func(_ context.Context, _ control.Request, send func(control.Reply) error) error {
		if err := act(); err != nil {
			return err
		}
		status, _ := s.status()
		return send(control.Reply{Status: status})
	}
}

// streamStatus skips states that a slow client missed; it never holds up a role.
func (s *supervisor) streamStatus(ctx context.Context, _ control.Request, send func(control.Reply) error) error {
	for {
		status, changed := s.status()
		if err := send(control.Reply{Status: status}); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// reloadOnRequest also repeats a failed self-test, as the caller may have mended its cause.
func (s *supervisor) reloadOnRequest() error {
	err := s.reload(nil)
	if status, _ := s.status(); status.Sandbox != nil {
		s.testSandbox()
	}
	return err
}
