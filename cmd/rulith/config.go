package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/jsondoc"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/supervisor/control"
)

const hiddenValue = "(set, hidden)"

func (a *app) configCommand() *cobra.Command {
	return a.agentFlag(group("config", "Read and change an Agent's settings",
		a.configSetCommand(), a.configGetCommand(), a.configListCommand(), a.configUnsetCommand()))
}

func (a *app) configSetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set KEY [VALUE]",
		Short: "Change a setting, and restart the role that it concerns",
		Long: `Change a setting, and restart the role that it concerns. If that role does not
run afterwards, this says why; the setting is saved all the same.
Without VALUE it is read from standard input, which keeps a secret out of the
process list and the shell's history.

  agent.env.NAME, worker.env.NAME      a variable for that role alone
  agent.args, worker.args              more arguments: a,b or '["a", "b"]'
  agent.enabled, worker.enabled        true or false
  roles                                agent, worker, or agent,worker
  paths.agent, paths.worker            another script of the release
  isolation.network                    host or none
  isolation.hide, isolation.allowRead  lists of full paths, or ~/PATH`,
		Example: "  rulith config set agent.env.RULITH_MODEL claude-sonnet-5\n  rulith config set agent.env.RULITH_MODEL_KEY < key.txt",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			value, err := a.settingValue(cmd.Context(), args)
			if err != nil {
				return err
			}
			change, err := settings.Set(args[0], value)
			if err != nil {
				return err
			}
			return a.applySetting(cmd.Context(), args[0], args[0], change)
		},
	}
}

func (a *app) settingValue(ctx context.Context, args []string) (string, error) {
	key := args[0]
	if len(args) == 2 {
		if settings.IsSecret(key, args[1]) {
			a.note("warning: other programs and your shell's history can see an argument; leave VALUE out to type it or pipe it in")
		}
		return args[1], nil
	}
	// A mistyped key is refused before anyone types a secret for it.
	if _, err := settings.Unset(key); err != nil {
		return "", err
	}
	value, err := a.readValue(ctx, "Value for "+key+" (not shown): ", settings.MaxBytes)
	if err == nil && value == "" {
		err = fault.New(fault.Usage, "no value for %s came from standard input", key).
			Hint("to remove the setting, run `rulith config unset %s`", key)
	}
	// cmd.exe sends the space before the bar of `echo value | rulith`. Rulith's own variables are trimmed at use.
	if value != strings.TrimSpace(value) && strings.Contains(key, ".env.") && !strings.Contains(strings.ToUpper(key), ".RULITH_") {
		a.note("warning: the value of %s begins or ends with white space, which is kept", key)
	}
	return value, err
}

func (a *app) configUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unset KEY",
		Short:   "Remove a setting",
		Example: "  rulith config unset agent.env.RULITH_MODEL_KEY",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			change, err := settings.Unset(args[0])
			if err != nil {
				return err
			}
			return a.applySetting(cmd.Context(), args[0], "The removal of "+args[0], change)
		},
	}
}

func (a *app) applySetting(ctx context.Context, key, subject string, change settings.Change) error {
	l, err := a.agentLayout()
	if err != nil {
		return err
	}
	changed, err := settings.Edit(ctx, l, a.agent, change)
	if err != nil {
		return err
	}
	roles, err := control.Apply(ctx, l, a.agent, key)
	if err != nil && fault.CodeOf(err) != fault.Absent {
		return fmt.Errorf("%s is saved, but the supervisor did not take it: %w", key, err)
	}
	result := struct {
		Key     string                  `json:"key"`
		Changed bool                    `json:"changed"`
		Applied bool                    `json:"applied"`
		Roles   map[string]control.Role `json:"roles,omitempty"`
	}{key, changed, err == nil, roles}
	return a.report(result, func() {
		switch {
		case !changed:
			a.say("%s is unchanged.", key)
		case result.Applied:
			a.sayUptake(key, subject, roles)
		default:
			a.say("%s is saved. It applies when Rulith starts.", subject)
		}
	})
}

// sayUptake calls a change in use only if each role that it concerns runs, or is stopped by it.
func (a *app) sayUptake(key, subject string, roles map[string]control.Role) {
	stops := strings.EqualFold(key, "roles") || strings.EqualFold(key, "agent.enabled") || strings.EqualFold(key, "worker.enabled")
	waiting := slices.DeleteFunc(slices.Sorted(maps.Keys(roles)), func(name string) bool {
		return roles[name].State == control.Running || roles[name].State == control.Stopped && stops
	})
	if len(waiting) == 0 {
		a.say("%s is saved and in use.", subject)
		return
	}
	a.say("%s is saved, and not in use yet.", subject)
	for _, name := range waiting {
		a.say("  %s: %s", name, roles[name].State)
		a.printTrouble("    ", roles[name].Trouble)
	}
}

func (a *app) configGetCommand() *cobra.Command {
	var reveal bool
	cmd := &cobra.Command{
		Use:     "get KEY",
		Short:   "Print one setting",
		Example: "  rulith config get agent.env.RULITH_MODEL",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			l, err := a.agentLayout()
			if err != nil {
				return err
			}
			entry, err := settings.Get(l.Settings(a.agent), args[0])
			if err != nil {
				return err
			}
			if entry.Secret && !reveal {
				entry.Value = jsondoc.NewString(hiddenValue)
				a.note("%s is a secret; --reveal prints it", entry.Key)
			}
			result := struct {
				Key    string         `json:"key"`
				Value  *jsondoc.Value `json:"value"`
				Secret bool           `json:"secret"`
			}{entry.Key, entry.Value, entry.Secret}
			return a.report(result, func() { a.sayText(entry.Text() + "\n") })
		},
	}
	cmd.Flags().BoolVar(&reveal, "reveal", false, "print the value even if it is a secret")
	return cmd
}

func (a *app) configListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Print every setting, with secrets hidden",
		Example: "  rulith config list",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			l, err := a.agentLayout()
			if err != nil {
				return err
			}
			entries, err := settings.List(l.Settings(a.agent))
			if err != nil {
				return err
			}
			result := &jsondoc.Value{Kind: jsondoc.Object}
			for i := range entries {
				if entries[i].Secret {
					entries[i].Value = jsondoc.NewString(hiddenValue)
				}
				result.Members = append(result.Members, jsondoc.Member{Key: entries[i].Key, Value: entries[i].Value})
			}
			return a.report(result, func() {
				for _, entry := range entries {
					a.say("%s = %s", entry.Key, entry.Text())
				}
			})
		},
	}
}

// agentLayout is layout for a command about the Agent that --agent names.
func (a *app) agentLayout() (folders.Layout, error) {
	l, err := a.layout()
	if err != nil {
		return l, err
	}
	return l, settings.CheckAgent(l, a.agent)
}
