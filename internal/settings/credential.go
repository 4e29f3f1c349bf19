package settings

import "strings"

// IsCredential says whether a sign-out takes this setting away: every secret,
// and the connection's name, which is the other half of the Worker's sign-in.
func IsCredential(name, value string) bool {
	return IsSecret(name, value) || strings.EqualFold(name, "RULITH_CONNECTION") && strings.TrimSpace(value) != ""
}
