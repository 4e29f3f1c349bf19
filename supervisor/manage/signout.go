package manage

import (
	"context"
	"errors"
	"strings"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// SignedOut is what a sign-out took away.
type SignedOut struct {
	Withdrawal
	Erased []string `json:"erased"` // keys of the settings
	// Deployed names credentials in the supervisor's environment. It no longer passes them on.
	Deployed []string `json:"deployed,omitempty"`
	// Warning says how those would come back.
	Warning string `json:"warning,omitempty"`
}

// SignOutQuestion is what to ask before SignOut, or why that would fail.
func SignOutQuestion(l folders.Layout, agent string) (Question, error) {
	if err := settings.CheckAgent(l, agent); err != nil {
		return Question{}, err
	}
	return Question{
		Text: "Sign the Agent " + agent + " out?", Yes: "Sign out", No: "Stay signed in",
		Explanation: "This stops its roles and commands, revokes its projects and erases its credentials.\n" +
			"Its other settings, its Adapters and the files in its projects stay.",
	}, checkOwner(l)
}

// SignOut erases an Agent's credentials and ends all its access. It returns when
// no process that had them is left. A step that fails stops no other.
func SignOut(ctx context.Context, l folders.Layout, agent string) (SignedOut, error) {
	s := SignedOut{Withdrawal: Withdrawal{Agent: agent}, Erased: []string{}}
	if _, err := SignOutQuestion(l, agent); err != nil {
		return s, err
	}
	var erased []string
	var eraseErr, stopErr error
	if len(foldersOf(l, agent)) > 0 {
		_, eraseErr = settings.Edit(ctx, l, agent, func(root *jsondoc.Value) { erased = eraseCredentials("", root) })
	}
	if eraseErr == nil {
		s.Erased = append(s.Erased, erased...)
	}
	s.Deployed, stopErr = control.SignOut(ctx, l, agent)
	// The commands go before the wait, since a Worker would wait for them.
	err := errors.Join(eraseErr, unlessDown(l, stopErr), s.everything(ctx, l))
	if stopErr == nil {
		// A Worker may have begun one more command before it heard.
		err = errors.Join(err, await(ctx, l, agent, settled), s.everything(ctx, l))
	}
	if len(s.Deployed) > 0 {
		s.Warning = "the supervisor's environment holds " + strings.Join(s.Deployed, ", ") +
			": no role gets that now, but the next start brings it back unless you remove it where the supervisor is started"
	}
	if err != nil {
		return s, fault.New(fault.CodeOf(err), "Agent %s is not wholly signed out: %w", agent, err).Hint("then sign out again")
	}
	return s, nil
}
