// Package privilege is what "root" means on each system: user 0, or on Windows
// an administrator's elevated token. It says whether this process is root, and
// whether anyone else could change a file.
package privilege

import "runtime"

// Holder is what a message calls root.
func Holder() string {
	if runtime.GOOS == "windows" {
		return "an administrator"
	}
	return "root"
}

// Advice tells the user how to run a command as root.
func Advice(command string) string {
	if runtime.GOOS == "windows" {
		return "run `" + command + "` in a terminal opened with \"Run as administrator\""
	}
	return "run `sudo " + command + "`"
}
