package supervisor

import (
	"maps"
	"slices"
	"time"

	"github.com/rulith-dev/rulith/internal/redact"
)

// keptRetired is how many replaced secrets stay out of the log, as one may still open something.
// Keeping all would make memory, and the cost of each line, grow with every rotation of a key.
const keptRetired = 256

// retirement is when each secret of the settings went out of use; the zero time while it has not.
type retirement map[string]time.Time

// update takes the secrets that are in use now, and has the oldest of the others
// forgotten. None goes within grace, since a role that drains still holds it.
func (r retirement) update(secrets *redact.Secrets, inUse []string, now time.Time, grace time.Duration) {
	for secret, since := range r {
		if since.IsZero() {
			r[secret] = now
		}
	}
	for _, secret := range inUse {
		r[secret] = time.Time{}
	}
	retired := slices.DeleteFunc(slices.Collect(maps.Keys(r)), func(secret string) bool { return r[secret].IsZero() })
	slices.SortFunc(retired, func(a, b string) int { return r[a].Compare(r[b]) })
	for _, secret := range retired[:max(0, len(retired)-keptRetired)] {
		if now.Sub(r[secret]) > grace {
			secrets.Forget(secret)
			delete(r, secret)
		}
	}
}

// retireSecrets follows a reload. s.mu is held.
func (s *supervisor) retireSecrets() {
	inUse := secretsIn(s.Env)
	for _, a := range s.agents {
		if a.settings != nil {
			inUse = append(inUse, a.settings.Secrets()...)
		}
	}
	s.retired.update(s.secrets, inUse, time.Now(), 2*s.pace.drain)
}
