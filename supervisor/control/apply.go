package control

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rulith-dev/rulith/internal/fault"
	"github.com/rulith-dev/rulith/internal/folders"
)

// uptake is how long Apply waits for a role. Its earlier process may drain for much longer.
const uptake = 5 * time.Second

// Apply is Reload after the setting key of an Agent was saved. It returns the roles
// that the setting concerns, once none is starting or it has waited long enough.
func Apply(ctx context.Context, l folders.Layout, agent, key string) (map[string]Role, error) {
	status, err := Reload(ctx, l)
	if err != nil {
		return nil, err
	}
	roles := map[string]Role{}
	starting := func(s Status) (some bool) {
		for _, name := range concerned(key) {
			roles[name] = s.Role(agent, name)
			some = some || roles[name].State == Starting
		}
		return some
	}
	if starting(status) {
		ctx, cancel := context.WithTimeout(ctx, uptake)
		defer cancel()
		// A wait that is cut short leaves the last states seen, which are still true.
		if err := Watch(ctx, l, starting); fault.CodeOf(err) == fault.Absent {
			return nil, err
		}
	}
	return roles, nil
}

// concerned names the roles that go by a setting.
func concerned(key string) []string {
	section, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(key), "paths."), ".")
	switch {
	case slices.Contains(RoleNames(), section):
		return []string{section}
	case section == "isolation":
		return []string{WorkerRole}
	}
	return RoleNames()
}
