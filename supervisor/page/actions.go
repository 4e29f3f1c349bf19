package page

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/protect"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/diagnosis"
	"github.com/rulith-dev/rulith/supervisor/manage"
)

// forAgent is an action on an Agent that exists.
func forAgent[T any](s *Server, agent string, act func() (T, error)) (result T, err error) {
	if err := settings.CheckAgent(s.Layout, agent); err != nil {
		return result, err
	}
	return act()
}

func (s *Server) question(_ context.Context, in request) (manage.Question, error) {
	return forAgent(s, in.Agent, func() (manage.Question, error) {
		switch in.About {
		case "remove":
			return manage.RemoveAgentQuestion(s.Layout, in.Agent)
		case "sign-out":
			return manage.SignOutQuestion(s.Layout, in.Agent)
		}
		return manage.IsolationOffQuestion(), nil
	})
}

func (s *Server) openProject(ctx context.Context, in request) (manage.Opened, error) {
	return forAgent(s, in.Agent, func() (manage.Opened, error) {
		// Windows' "Copy as path" adds the quotes.
		path := settings.ExpandPath(strings.Trim(in.Path, `" `), s.Layout.User)
		if !filepath.IsAbs(path) {
			return manage.Opened{}, fault.New(fault.Usage, "%q is not a full path", in.Path).
				Hint("write it as %s", filepath.Join(s.Layout.User, "src", "app"))
		}
		return manage.OpenProject(ctx, s.Layout, in.Agent, path)
	})
}

func (s *Server) revokeProject(ctx context.Context, in request) (manage.Withdrawal, error) {
	return forAgent(s, in.Agent, func() (manage.Withdrawal, error) { return manage.RevokeProject(ctx, s.Layout, in.Agent, in.Path) })
}

func (s *Server) addAgent(ctx context.Context, in request) (manage.Agent, error) {
	return manage.AddAgent(ctx, s.Layout, strings.TrimSpace(in.Agent))
}

func (s *Server) removeAgent(ctx context.Context, in request) (manage.AgentRemoval, error) {
	return forAgent(s, in.Agent, func() (manage.AgentRemoval, error) { return manage.RemoveAgent(ctx, s.Layout, in.Agent) })
}

func (s *Server) signOut(ctx context.Context, in request) (manage.SignedOut, error) {
	return forAgent(s, in.Agent, func() (manage.SignedOut, error) { return manage.SignOut(ctx, s.Layout, in.Agent) })
}

// setVariables takes only the variables of the page's form, and says whether any changed.
func (s *Server) setVariables(ctx context.Context, in request) (bool, error) {
	var changes []settings.Change
	for _, v := range variables() {
		if value := strings.TrimSpace(in.Values[v.Key]); value != "" {
			change, err := settings.Set(v.Key, value)
			if err != nil {
				return false, err
			}
			changes = append(changes, change)
		}
	}
	changed, err := settings.Edit(ctx, s.Layout, in.Agent, changes...)
	if err == nil {
		_, err = control.Reload(ctx, s.Layout)
	}
	return changed, err
}

// turn is a turn of the switch, with the words that the command line prints.
type turn struct {
	manage.Turn
	Notice string `json:"notice,omitempty"`
}

func (s *Server) isolationOff(ctx context.Context, in request) (turn, error) {
	return s.turnSwitch(in.Agent, func() (manage.Turn, error) { return manage.IsolationOff(ctx, s.Layout, in.Agent) })
}

func (s *Server) isolationOn(ctx context.Context, in request) (turn, error) {
	return s.turnSwitch(in.Agent, func() (manage.Turn, error) { return manage.IsolationOn(ctx, s.Layout, in.Agent) })
}

func (s *Server) turnSwitch(agent string, act func() (manage.Turn, error)) (turn, error) {
	t, err := forAgent(s, agent, act)
	if err != nil && t.Ended == nil {
		return turn{}, err
	}
	return turn{t, t.Notice()}, err
}

// findings is doctor's report, with each unprotected folder on its own.
type findings struct {
	diagnosis.Report
	Unprotected []protect.Flaw `json:"unprotected"`
}

func (s *Server) diagnose(fix bool) func(context.Context, request) (findings, error) {
	return func(ctx context.Context, _ request) (findings, error) {
		s.diagnosing.Lock()
		defer s.diagnosing.Unlock()
		report, err := diagnosis.Run(ctx, s.Layout, fix)
		return findings{report, protect.Flaws(s.Layout.CredentialRoots())}, err
	}
}
