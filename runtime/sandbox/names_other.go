//go:build !linux

package sandbox

// EveryName is dir alone: there are no bind mounts here.
func EveryName(dir string) ([]string, error) { return []string{dir}, nil }
