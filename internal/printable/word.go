package printable

import (
	"runtime"
	"strings"
)

// Word quotes s, where needed, so that a command in a hint can be pasted into
// this system's usual shell.
func Word(s string) string {
	if runtime.GOOS == "windows" {
		return PowerShellWord(s)
	}
	return ShellWord(s)
}

// ShellWord makes s one word of a POSIX shell.
func ShellWord(s string) string {
	if isBare(s, "-_./:@+,") {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// PowerShellWord makes s one word of PowerShell, which also reads curly quotes as quotes.
func PowerShellWord(s string) string {
	if isBare(s, `-_./:\`) {
		return s
	}
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(s) + "'"
}

func isBare(s, marks string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !letter && !strings.ContainsRune(marks, r)
	})
}
