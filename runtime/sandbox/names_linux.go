package sandbox

import "os"

// EveryName is dir, a real path, and each other place where a bind mount shows it or a part of it.
func EveryName(dir string) ([]string, error) {
	mountinfo, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	return parseMountTable(string(mountinfo)).everyName([]string{dir}, func(string) (bool, bool) { return true, true }), nil
}
