//go:build !linux

package proctree

// ServeAsInit does nothing: only on Linux can this program be PID 1.
func ServeAsInit() (code int, wasInit bool) { return 0, false }
