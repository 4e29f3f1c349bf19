package supervisor

import (
	"context"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/page"
)

// servePage returns how to stop. The roles run even where the page cannot.
func (s *supervisor) servePage() (stop func()) {
	server, err := page.Start(page.Options{Layout: s.Layout, LogName: LogName, Status: s.status})
	if err != nil {
		s.noPage = fault.New(fault.Failed, "the page cannot listen on the loopback address: %w", err).
			Hint("bring the loopback interface up, then run `rulith service restart`")
		s.say("%s", s.noPage)
		return func() {}
	}
	s.page = server
	s.secrets.Add(server.Key())
	if s.Announce != nil {
		s.Announce(server.Address())
	}
	return server.Close
}

func (s *supervisor) sendAddress(address func(*page.Server) string) control.Handler {
	return func(_ context.Context, _ control.Request, send func(control.Reply) error) error {
		if s.page == nil {
			return s.noPage
		}
		return send(control.Reply{Address: address(s.page)})
	}
}
