package supervisor

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/rulith-dev/rulith/internal/folders"
	"github.com/rulith-dev/rulith/internal/proctree"
	"github.com/rulith-dev/rulith/internal/settings"
	"github.com/rulith-dev/rulith/manifest/installed"
	"github.com/rulith-dev/rulith/manifest/release"
	"github.com/rulith-dev/rulith/supervisor/control"
)

// reading is one Agent's files as a reload found them.
type reading struct {
	settings settings.Settings
	err      error
	tools    string // a digest of the Tool Manifest
	// unfinished is the commands that began before its switch was turned off.
	unfinished []proctree.Identity
}

// reload brings the roles in line with the disk. What cannot be read leaves
// what is running as it is. Only the first reload has a verification to pass on.
func (s *supervisor) reload(verified *release.Verified) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()

	// Watching comes before reading, so that no edit falls between the two.
	watchErr := s.watcher.cover()
	// A save may restart no role, and must not leave the file open all the same.
	_ = s.tighten() // what remains blocks the next start of a role
	record, recordErr := installed.Load(s.Layout)
	names, listErr := settings.Agents(s.Layout)
	if listErr != nil {
		s.mu.Lock()
		names = slices.AppendSeq([]string{folders.DefaultAgent}, maps.Keys(s.agents))
		s.mu.Unlock()
	}
	readings := map[string]reading{}
	for _, name := range names {
		r := reading{tools: digestOf(s.Layout.ToolManifest(name))}
		r.settings, r.err = settings.Load(s.Layout.Settings(name))
		s.secrets.Add(r.settings.Secrets()...)
		if r.err == nil {
			r.unfinished = s.followSwitch(name, r.settings.Isolation.Off)
		}
		readings[name] = r
	}

	s.update(func() {
		if s.ctx.Err() != nil {
			return
		}
		s.notice(&s.trouble, cmp.Or(recordErr, listErr, watchErr))
		if recordErr == nil && !reflect.DeepEqual(record, s.record) {
			s.record, s.release, verified = record, control.Recorded(s.Layout, record), nil
		}
		for name, r := range readings {
			s.adopt(name, r, verified)
		}
		for name, a := range s.agents {
			if _, found := readings[name]; !found {
				a.removed = true
				for _, r := range a.roles {
					s.assign(r, plan{off: control.Trouble{Reason: "its Agent was removed"}}, nil)
				}
			}
		}
		s.forgetRemoved()
		s.retireSecrets()
	})
	return cmp.Or(recordErr, listErr)
}

// adopt gives an Agent's roles the plans that follow from a reading. s.mu is held.
func (s *supervisor) adopt(name string, read reading, verified *release.Verified) {
	a := s.agents[name]
	if a == nil {
		a = &agent{roles: map[string]*role{}}
		for _, kind := range control.RoleNames() {
			a.roles[kind] = &role{agent: name, kind: kind}
		}
		s.agents[name] = a
	}
	if a.removed {
		a.removed, a.signedOut, a.settings = false, false, nil
	}
	s.notice(&a.trouble, read.err)
	if read.err == nil {
		a.signedOut = a.signedOut && reflect.DeepEqual(a.settings, &read.settings)
		a.settings = &read.settings
	}
	for kind, r := range a.roles {
		p := plan{broken: a.trouble}
		if a.settings != nil {
			p = planRole(s.optionsFor(a), s.record, name, kind, *a.settings, read.tools)
		}
		if a.signedOut && p.off.Reason == "" {
			p = signedOutPlan(r, s.record.HasBuiltInRoles(s.Layout))
		}
		if kind == control.WorkerRole {
			p = s.postpone(a, p, read.unfinished)
		}
		s.assign(r, p, verified)
	}
}

// notice keeps a trouble up to date, and logs each new one once. s.mu is held.
func (s *supervisor) notice(trouble *control.Trouble, err error) {
	now := s.explain(err)
	if err != nil && now != *trouble {
		s.say("%s", now.Reason)
	}
	*trouble = now
}

// forgetRemoved drops each removed Agent whose roles have drained. s.mu is held.
func (s *supervisor) forgetRemoved() {
	maps.DeleteFunc(s.agents, func(_ string, a *agent) bool {
		for _, r := range a.roles {
			if r.keepers > 0 {
				return false
			}
		}
		return a.removed
	})
}
