package manage

import (
	"context"
	"errors"
	"slices"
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

// eraseCredentials takes every secret out of an object and those within it, and returns their keys.
func eraseCredentials(prefix string, object *jsondoc.Value) (keys []string) {
	object.Members = slices.DeleteFunc(object.Members, func(m jsondoc.Member) bool {
		if isCredential(m.Key, m.Value) {
			keys = append(keys, prefix+m.Key)
			return true
		}
		keys = append(keys, eraseCredentials(prefix+m.Key+".", m.Value)...)
		for _, item := range m.Value.Items {
			keys = append(keys, eraseCredentials(prefix+m.Key+".", item)...)
		}
		if eraseItems(m.Key, m.Value) {
			keys = append(keys, prefix+m.Key)
		}
		return false
	})
	return keys
}

func isCredential(name string, v *jsondoc.Value) bool {
	return (v.Kind == jsondoc.String || v.Kind == jsondoc.Number) && settings.IsCredential(name, v.Text)
}

// eraseItems takes the secrets out of a list such as a role's arguments, each with its flag.
func eraseItems(name string, list *jsondoc.Value) bool {
	holdsSecret := func(words ...string) bool {
		return len(settings.Settings{Agent: settings.Role{Args: words}}.Secrets()) > 0
	}
	var kept []*jsondoc.Value
	for i := 0; i < len(list.Items); i++ {
		switch item := list.Items[i]; {
		case isCredential(name, item), holdsSecret(item.Text):
		case i+1 < len(list.Items) && isBareFlag(item.Text) && !strings.HasPrefix(list.Items[i+1].Text, "-") && holdsSecret(item.Text, list.Items[i+1].Text):
			i++
		default:
			kept = append(kept, item)
		}
	}
	changed := len(kept) < len(list.Items)
	list.Items = kept
	return changed
}

func isBareFlag(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
}
