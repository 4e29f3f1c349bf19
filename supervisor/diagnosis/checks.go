package diagnosis

import (
	"context"
	"fmt"
	"strings"

	"github.com/rulith-dev/rulith/internal/check"
	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/node"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/supervisor/control"
	"github.com/rulith-dev/rulith/supervisor/nodeworker"
)

// Only a verified manifest may say which Node is needed.
func releaseAndNode(ctx context.Context, l folders.Layout, record *installed.Record) (results []check.Result, worker nodeworker.Facts) {
	verified, err := record.Verify(ctx, l)
	if err != nil {
		return []check.Result{check.Failed("release", err)}, worker
	}
	summary := verified.Summary()
	results = []check.Result{check.Passed("release", fmt.Sprintf("all %d files of release %s match its manifest, %s",
		summary.Files, summary.Version, summary.Signer.Describe()))}
	worker = nodeworker.Look(verified.Manifest())
	if !verified.Manifest().NeedsNode() {
		return results, worker
	}
	version, err := node.Check(ctx, l, record.Node, verified.Manifest().Requires.Node)
	if err != nil {
		return append(results, check.Failed("node", err)), worker
	}
	return append(results, check.Passed("node", fmt.Sprintf("Node %s at %s", version, record.Node))), worker
}

func credentials(l folders.Layout, unprotected error) check.Result {
	if unprotected != nil {
		return check.Failed("credentials", unprotected)
	}
	return check.Passed("credentials", "only this account can open "+strings.Join(l.CredentialRoots(), " and "))
}

func agentSettings(l folders.Layout) check.Result {
	agents, err := settings.Agents(l)
	if err != nil {
		return check.Failed("settings", err)
	}
	var found check.Findings
	for _, agent := range agents {
		s, err := settings.Load(l.Settings(agent))
		if err != nil {
			found.AddError(check.Fail, err)
		}
		for _, key := range s.Isolation.Unknown {
			found.Add(check.Warn, fmt.Sprintf("%s in %s has no effect", key, l.Settings(agent)), "correct its spelling, or remove it")
		}
		for _, role := range control.RoleNames() {
			if s.Role(role).ShowsSecret() {
				found.Add(check.Warn, fmt.Sprintf("%s.args holds a credential, which every account can see in the process list (%s)", role, l.Settings(agent)),
					"move it to a variable under "+role+".env")
			}
		}
	}
	return found.Result("settings", "every Agent's settings are valid")
}

func roles(ctx context.Context, l folders.Layout) check.Result {
	var found check.Findings
	status, err := control.Report(ctx, l)
	if err != nil {
		grade := check.Warn
		if status.Supervisor.ExitCode != 0 || fault.CodeOf(err) != fault.Absent {
			grade = check.Fail
		}
		found.AddError(grade, err)
		return found.Result("roles", "")
	}
	// The supervisor can be confined where this process is not, or have tested before a repair.
	if refused := status.Sandbox; refused != nil {
		found.Add(check.Warn, "the running supervisor found that commands cannot be isolated ("+refused.Reason+")", refused.Fix)
	}
	if trouble := status.Supervisor.Trouble; trouble.Reason != "" {
		found.Add(check.Warn, trouble.Reason, trouble.Fix)
	}
	for _, agent := range status.Agents {
		for _, name := range control.RoleNames() {
			role := agent.Roles[name]
			detail := agent.Name + "/" + name + " " + condition(role)
			switch {
			case role.State == control.Blocked, role.State == control.Restarting:
				found.Add(check.Fail, detail, role.Fix)
			case role.State == control.NeedsSetup, role.Overdue:
				found.Add(check.Warn, detail, role.Fix)
			}
		}
	}
	return found.Result("roles", "no role is blocked, crashing or waiting for settings")
}

func condition(role control.Role) string {
	state, reason := "is "+string(role.State), role.Reason
	if role.State == control.NeedsSetup {
		// The supervisor's reason may open with the same words.
		state, reason = "needs setup", strings.TrimLeft(strings.TrimPrefix(reason, "it needs setup"), ": ")
	}
	if reason == "" {
		return state
	}
	return state + " (" + reason + ")"
}
