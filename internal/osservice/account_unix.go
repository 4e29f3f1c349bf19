//go:build unix

package osservice

// SetLogonRight has nothing to change: only Windows has a right to log on as a service.
func SetLogonRight(string, bool) error { return nil }
